"""Runs the IR of section 3 of SPEC.md."""

from dataclasses import dataclass, field

from tools.arithmetic import OPERATIONS, MachineError, wrap

MOST_INSTRUCTIONS = 20_000


@dataclass
class Function:
    parameters: list[str]
    code: list[list[str]] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)


def load(text: str) -> dict[str, Function]:
    functions: dict[str, Function] = {}
    current = Function([])
    for words in filter(None, map(str.split, text.splitlines())):
        match words:
            case [_, "=", *_]:
                current.code.append(words)
            case ["fn", name, *parameters]:
                current = functions[name] = Function(parameters)
            case ["label", name]:
                current.labels[name] = len(current.code)
            case _:
                current.code.append(words)
    return functions


class Machine:
    def __init__(self, text: str, numbers: list[int]) -> None:
        self.functions = load(text)
        self.unread = iter(numbers)
        self.printed: list[int] = []
        self.cost = 0

    def call(self, name: str, arguments: list[int]) -> int:
        function = self.functions[name]
        variables = dict(zip(function.parameters, arguments, strict=True))
        place = 0

        def value(word: str) -> int:
            return wrap(int(word)) if word[0] in "-0123456789" else variables[word]

        while place < len(function.code):
            words = function.code[place]
            place += 1
            self.cost += 1
            if self.cost > MOST_INSTRUCTIONS:
                raise MachineError(f"it ran more than {MOST_INSTRUCTIONS:,} instructions")
            match words:
                case [target, "=", "copy", a]:
                    variables[target] = value(a)
                case [target, "=", "call", callee, *given]:
                    variables[target] = self.call(callee, [value(word) for word in given])
                case [target, "=", operation, a, b]:
                    variables[target] = OPERATIONS[operation](value(a), value(b))
                case [target, "=", "read"]:
                    variables[target] = next(self.unread, 0)
                case ["print", a]:
                    self.printed.append(value(a))
                case ["jump", label]:
                    place = function.labels[label]
                case ["branch", a, when_true, when_false]:
                    place = function.labels[when_true if value(a) else when_false]
                case ["return", a]:
                    return value(a)
                case _:
                    raise MachineError(f"this is no instruction: {' '.join(words)}")
        raise MachineError(f"{name} ends without return")


def execute(text: str, numbers: list[int]) -> tuple[list[int], int]:
    """What the program prints for this input, and how many instructions it ran."""
    machine = Machine(text, numbers)
    try:
        machine.call("main", [])
    except KeyError as error:
        raise MachineError(f"{error} is not defined") from None
    except ValueError:
        raise MachineError("a number is malformed, or a call has the wrong number of arguments") from None
    except RecursionError:
        raise MachineError("its calls nest too deeply") from None
    return machine.printed, machine.cost
