"""Stage 5: from IR to assembly. Every variable lives in its function's frame, and results return in r0.

A frame holds, from high addresses to low: the arguments, the place to return to, the caller's fp, the variables.
"""

# The machine compares only by eq and lt. Each of the others is one of those with its sides swapped, negated, or both.
COMPARISONS = {
    "ne": ("eq r0 r0 r1", True),
    "gt": ("lt r0 r1 r0", False),
    "le": ("lt r0 r1 r0", True),
    "ge": ("lt r0 r0 r1", True),
}


class Function:
    def __init__(self, name: str, parameters: list[str]) -> None:
        self.name = name
        self.slots = {parameter: len(parameters) + 1 - index for index, parameter in enumerate(parameters)}
        self.variables = 0
        self.body: list[str] = []

    def slot(self, variable: str) -> int:
        if variable not in self.slots:
            self.variables += 1
            self.slots[variable] = -self.variables
        return self.slots[variable]

    def fetch(self, register: str, word: str) -> str:
        return f"set {register} {word}" if word[0] in "-0123456789" else f"load {register} fp {self.slot(word)}"

    def label(self, name: str) -> str:
        return f"in.{self.name}.{name}"

    def value(self, words: list[str]) -> list[str]:
        """Code that leaves the right side of an assignment in r0."""
        match words:
            case ["copy", a]:
                return [self.fetch("r0", a)]
            case ["read"]:
                return ["read r0"]
            case ["call", name, *arguments]:
                pushes = [line for argument in arguments for line in (self.fetch("r0", argument), "push r0")]
                return [*pushes, f"call fn.{name}", f"set r1 {len(arguments)}", "add sp sp r1"]
        operation, a, b = words
        line, negated = COMPARISONS.get(operation, (f"{operation} r0 r0 r1", False))
        return [self.fetch("r0", a), self.fetch("r1", b), line, *(["set r1 0", "eq r0 r0 r1"] if negated else [])]

    def add(self, words: list[str]) -> None:
        match words:
            case [target, "=", *value]:
                self.body += [*self.value(value), f"store r0 fp {self.slot(target)}"]
            case ["label" | "jump" as operation, name]:
                self.body.append(f"{operation} {self.label(name)}")
            case ["branch", a, yes, no]:
                self.body += [self.fetch("r0", a), f"jumpz r0 {self.label(no)}", f"jump {self.label(yes)}"]
            case ["print", a]:
                self.body += [self.fetch("r0", a), "print r0"]
            case ["return", a]:
                self.body += [self.fetch("r0", a), "move sp fp", "pop fp", "ret"]

    def lines(self) -> list[str]:
        return [
            f"label fn.{self.name}",
            "push fp",
            "move fp sp",
            f"set r0 {self.variables}",
            "sub sp sp r0",
            *self.body,
        ]


def run(text: str) -> str:
    functions: list[Function] = []
    for words in filter(None, map(str.split, text.splitlines())):
        if words[0] == "fn" and words[1] != "=":
            functions.append(Function(words[1], words[2:]))
        else:
            functions[-1].add(words)
    return "\n".join(["call fn.main", "halt", *(line for function in functions for line in function.lines())])
