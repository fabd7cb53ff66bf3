"""Runs the assembly of section 5 of SPEC.md."""

from tools.arithmetic import OPERATIONS, MachineError, wrap

MOST_INSTRUCTIONS = 100_000
MEMORY_WORDS = 65_536
REGISTERS = ("r0", "r1", "r2", "r3", "fp", "sp")


class Machine:
    def __init__(self, text: str, numbers: list[int]) -> None:
        self.code: list[list[str]] = []
        self.labels: dict[str, int] = {}
        for words in filter(None, map(str.split, text.splitlines())):
            if words[0] == "label" and len(words) == 2:
                self.labels[words[1]] = len(self.code)
            else:
                self.code.append(words)
        self.registers = dict.fromkeys(REGISTERS, 0) | {"sp": MEMORY_WORDS}
        self.memory: dict[int, int] = {}
        self.unread = iter(numbers)
        self.printed: list[int] = []

    def address(self, base: str, offset: int) -> int:
        address = self.registers[base] + offset
        if not 0 <= address < MEMORY_WORDS:
            raise MachineError(f"the address {address} is outside memory")
        return address

    def push(self, value: int) -> None:
        self.registers["sp"] = top = self.address("sp", -1)
        self.memory[top] = value

    def pop(self) -> int:
        top = self.address("sp", 0)
        self.registers["sp"] = top + 1
        return self.memory.get(top, 0)

    def run(self) -> int:
        registers, place = self.registers, 0
        for cost in range(1, MOST_INSTRUCTIONS + 1):
            if not 0 <= place < len(self.code):
                raise MachineError("it left the code without halt")
            words = self.code[place]
            place += 1
            match words:
                case ["load", r, s, n]:
                    registers[r] = self.memory.get(self.address(s, int(n)), 0)
                case ["store", r, s, n]:
                    self.memory[self.address(s, int(n))] = registers[r]
                case ["set", r, n]:
                    registers[r] = wrap(int(n))
                case ["add" | "sub" | "mul" | "div" | "mod" | "eq" | "lt" as operation, r, s, t]:
                    registers[r] = OPERATIONS[operation](registers[s], registers[t])
                case ["jump", label]:
                    place = self.labels[label]
                case ["jumpz", r, label]:
                    place = place if registers[r] else self.labels[label]
                case ["move", r, s]:
                    registers[r] = registers[s]
                case ["push", r]:
                    self.push(registers[r])
                case ["pop", r]:
                    registers[r] = self.pop()
                case ["call", label]:
                    self.push(place)
                    place = self.labels[label]
                case ["ret"]:
                    place = self.pop()
                case ["read", r]:
                    registers[r] = next(self.unread, 0)
                case ["print", r]:
                    self.printed.append(registers[r])
                case ["halt"]:
                    return cost
                case _:
                    raise MachineError(f"this is no instruction: {' '.join(words)}")
            if len(registers) > len(REGISTERS):
                raise MachineError(f"{words[1]} is no register")
        raise MachineError(f"it ran more than {MOST_INSTRUCTIONS:,} instructions")


def execute(text: str, numbers: list[int]) -> tuple[list[int], int]:
    """What the program prints for this input, and how many instructions it ran."""
    machine = Machine(text, numbers)
    try:
        return machine.printed, machine.run()
    except KeyError as error:
        raise MachineError(f"{error} is not defined") from None
    except ValueError:
        raise MachineError("a number is malformed") from None
