"""Stage 3: a plain translation from the syntax tree to three-address code."""

import json
from itertools import count
from typing import Any

ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod"}
OPERATIONS = ARITHMETIC | {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

Tree = list[Any]
Scope = dict[str, str]  # from a name in the program to its variable in the IR


class Translator:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.numbers = count(1)
        self.loops: list[dict[str, str]] = []

    def fresh(self, stem: str) -> str:
        return f"{stem}.{next(self.numbers)}"

    def emit(self, *words: str) -> None:
        self.lines.append(" ".join(words))

    def compute(self, *words: str) -> str:
        result = self.fresh("t")
        self.emit(result, "=", *words)
        return result

    def function(self, name: str, parameters: list[str], body: Tree) -> None:
        scope = {parameter: self.fresh(parameter) for parameter in parameters}
        self.emit("fn", name, *scope.values())
        self.block(body, scope)
        self.emit("return", "0")

    def block(self, statements: Tree, outer: Scope) -> None:
        scope = dict(outer)
        for statement in statements:
            self.statement(statement, scope)

    def statement(self, statement: Tree, scope: Scope) -> None:
        match statement:
            case ["let" | "assign" as kind, name, expression]:
                value = self.value(expression, scope)
                if kind == "let":
                    scope[name] = self.fresh(name)
                self.emit(scope[name], "=", "copy", value)
            case ["if", condition, then, otherwise]:
                yes, no, end = self.fresh("then"), self.fresh("else"), self.fresh("end")
                self.emit("branch", self.value(condition, scope), yes, no)
                for label, block in ((yes, then), (no, otherwise)):
                    self.emit("label", label)
                    self.block(block, scope)
                    self.emit("jump", end)
                self.emit("label", end)
            case ["while", condition, block]:
                test, body, end = self.fresh("while"), self.fresh("body"), self.fresh("end")
                self.emit("label", test)
                self.emit("branch", self.value(condition, scope), body, end)
                self.emit("label", body)
                self.loops.append({"continue": test, "break": end})
                self.block(block, scope)
                self.loops.pop()
                self.emit("jump", test)
                self.emit("label", end)
            case ["break" | "continue" as kind]:
                self.emit("jump", self.loops[-1][kind])
            case ["return" | "print" as kind, expression]:
                self.emit(kind, self.value(expression, scope))
            case ["do", expression]:
                self.value(expression, scope)

    def value(self, expression: Tree, scope: Scope) -> str:
        match expression:
            case ["number", number]:
                return self.compute("copy", str((number + 2**31) % 2**32 - 2**31))
            case ["name", name]:
                return scope[name]
            case ["call", name, arguments]:
                return self.compute("call", name, *[self.value(argument, scope) for argument in arguments])
            case ["unary", symbol, operand]:
                return self.compute("sub" if symbol == "-" else "eq", "0", self.value(operand, scope))
            case ["binary", "&&" | "||" as symbol, left, right]:
                more, end = self.fresh("right"), self.fresh("end")
                result = self.compute("ne", self.value(left, scope), "0")
                self.emit("branch", result, *((more, end) if symbol == "&&" else (end, more)))
                self.emit("label", more)
                self.emit(result, "=", "ne", self.value(right, scope), "0")
                self.emit("label", end)
                return result
            case ["binary", symbol, left, right]:
                return self.compute(OPERATIONS[symbol], self.value(left, scope), self.value(right, scope))
        return self.compute("read")


def run(text: str) -> str:
    translator = Translator()
    for _, name, parameters, body in json.loads(text):
        translator.function(name, parameters, body)
    return "\n".join(translator.lines)
