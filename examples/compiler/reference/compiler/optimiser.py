"""Stage 4: propagation, folding, reuse of values and removal of dead code, repeated until nothing changes."""

import operator
from typing import NamedTuple


class Instruction(NamedTuple):
    target: str | None
    operation: str
    operands: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # labels, or the function that is called


Code = list[Instruction]
Facts = dict[str, tuple[str, tuple[str, ...]]]  # what a variable is known to equal: an operation and its operands


def divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


FOLD = {name: getattr(operator, name) for name in ("add", "sub", "mul", "eq", "ne", "lt", "le", "gt", "ge")}
FOLD |= {"div": divide, "mod": lambda a, b: a - b * divide(a, b)}
PURE = {"copy", *FOLD}


def parse(words: list[str]) -> Instruction:
    match words:
        case [target, "=", "call", name, *operands]:
            return Instruction(target, "call", tuple(operands), (name,))
        case [target, "=", operation, *operands]:
            return Instruction(target, operation, tuple(operands))
        case ["label" | "jump" | "fn" as operation, *names]:
            return Instruction(None, operation, (), tuple(names))
    return Instruction(None, words[0], (words[1],), tuple(words[2:]))


def show(step: Instruction) -> str:
    rest = (*step.names, *step.operands) if step.operation == "call" else (*step.operands, *step.names)
    return " ".join((*((step.target, "=") if step.target else ()), step.operation, *rest))


def is_constant(word: str) -> bool:
    return word[0] in "-0123456789"


def successors(code: Code) -> list[list[int]]:
    labels = {step.names[0]: at for at, step in enumerate(code) if step.operation == "label"}
    return [
        [labels[name] for name in step.names]
        if step.operation in ("jump", "branch", "return")
        else [at + 1] * (at + 1 < len(code))
        for at, step in enumerate(code)
    ]


def known_facts(code: Code) -> dict[int, Facts]:
    """What holds before each instruction on every path to it. One that cannot be reached has no entry."""
    following, before, waiting = successors(code), {0: {}}, [0]
    while waiting:
        at = waiting.pop()
        step, facts = code[at], before[at]
        if step.target:
            facts = {name: fact for name, fact in facts.items() if step.target != name and step.target not in fact[1]}
            if step.operation in PURE and step.target not in step.operands:
                facts[step.target] = (step.operation, step.operands)
        for then in following[at]:
            shared = {name: fact for name, fact in before.get(then, facts).items() if facts.get(name) == fact}
            if shared != before.get(then):
                before[then] = shared
                waiting.append(then)
    return before


def original(word: str, facts: Facts) -> str:
    while word in facts and facts[word][0] == "copy":
        word = facts[word][1][0]
    return word


def simplify(step: Instruction, facts: Facts) -> Instruction:
    operands = tuple(original(word, facts) for word in step.operands)
    step = step._replace(operands=operands)
    if step.operation == "branch" and is_constant(operands[0]):
        return Instruction(None, "jump", (), (step.names[int(operands[0]) == 0],))
    if step.operation not in FOLD:
        return step
    same = next((name for name, fact in facts.items() if fact == (step.operation, operands)), None)
    match step.operation, *operands:
        case operation, a, b if is_constant(a) and is_constant(b):
            same = str((FOLD[operation](int(a), int(b)) + 2**31) % 2**32 - 2**31)
        case ("add" | "sub", a, "0") | ("add", "0", a) | ("mul" | "div", a, "1") | ("mul", "1", a):
            same = a
        case ("mul", _, "0") | ("mul", "0", _):
            same = "0"
    return step if same is None else Instruction(step.target, "copy", (same,))


def propagate(code: Code) -> Code:
    facts = known_facts(code)
    return [simplify(step, facts[at]) for at, step in enumerate(code) if at in facts]


def needed_after(code: Code) -> list[set[str]]:
    following = successors(code)
    needed: list[set[str]] = [set() for _ in code]
    changed = True
    while changed:
        changed = False
        for at in reversed(range(len(code))):
            known = len(needed[at])
            for then in following[at]:
                needed[at] |= (needed[then] - {code[then].target}).union(code[then].operands)
            changed |= len(needed[at]) > known
    return needed


def prune(code: Code) -> Code:
    kept: Code = []
    for step, needed in zip(code, needed_after(code), strict=True):
        copied = step.operands[0] if step.operation == "copy" else None
        if step.operation in PURE and (step.target not in needed or step.target == copied):
            continue
        if copied and copied == kept[-1].target and copied not in needed:
            kept[-1] = kept[-1]._replace(target=step.target)
        else:
            kept.append(step)
    return kept


def falls_through(code: Code, at: int) -> bool:
    for step in code[at + 1 :]:
        if step.operation != "label" or step.names == code[at].names:
            return step.operation == "label"
    return False


def optimise(code: Code) -> Code:
    for _ in range(20):
        earlier = code
        code = prune(propagate(prune(code)))
        code = [step for at, step in enumerate(code) if step.operation != "jump" or not falls_through(code, at)]
        if code == earlier:
            break
    return code


def run(text: str) -> str:
    functions: list[Code] = []
    for step in map(parse, filter(None, map(str.split, text.splitlines()))):
        if step.operation == "fn":
            functions.append([])
        functions[-1].append(step)
    return "\n".join(show(step) for code in functions for step in optimise(code))
