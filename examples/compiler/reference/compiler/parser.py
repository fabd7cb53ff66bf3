"""Stage 2: from tokens to a syntax tree, by recursive descent."""

import json
from collections.abc import Callable
from typing import Any

LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))

Tree = list[Any]


class Mistake(Exception):
    pass


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [line.split() for line in text.strip().splitlines()]
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        """A keyword or symbol stands for itself, and any other token for its kind."""
        _, kind, *text = self.tokens[self.at + ahead]
        return text[0] if kind in ("keyword", "symbol") else kind

    def take(self, *allowed: str) -> str:
        if self.peek() not in allowed:
            raise Mistake(self.tokens[self.at][0])
        self.at += 1
        return self.tokens[self.at - 1][-1]

    def skip(self, wanted: str) -> bool:
        return self.peek() == wanted and bool(self.take(wanted))

    def program(self) -> Tree:
        functions = []
        while not self.skip("end"):
            self.take("fn")
            functions.append(["fn", self.take("name"), self.listed(lambda: self.take("name")), self.block()])
        return functions

    def listed(self, item: Callable[[], Any]) -> Tree:
        self.take("(")
        items = [] if self.peek() == ")" else [item()]
        while self.skip(","):
            items.append(item())
        self.take(")")
        return items

    def block(self) -> Tree:
        self.take("{")
        statements = []
        while not self.skip("}"):
            statements.append(self.statement())
        return statements

    def statement(self) -> Tree:
        if self.skip("if"):
            condition, then, otherwise = self.expression(), self.block(), []
            if self.skip("else"):
                otherwise = [self.statement()] if self.peek() == "if" else self.block()
            return ["if", condition, then, otherwise]
        if self.skip("while"):
            return ["while", self.expression(), self.block()]
        statement = self.simple_statement()
        self.take(";")
        return statement

    def simple_statement(self) -> Tree:
        if self.peek() in ("break", "continue"):
            return [self.take("break", "continue")]
        if self.peek() in ("return", "print"):
            return [self.take("return", "print"), self.expression()]
        declares = self.skip("let")
        if declares or (self.peek() == "name" and self.peek(1) == "="):
            name = self.take("name")
            self.take("=")
            return ["let" if declares else "assign", name, self.expression()]
        return ["do", self.expression()]

    def expression(self, level: int = 0) -> Tree:
        if level == len(LEVELS):
            return self.operand()
        left = self.expression(level + 1)
        while self.peek() in LEVELS[level]:
            left = ["binary", self.take(*LEVELS[level]), left, self.expression(level + 1)]
        return left

    def operand(self) -> Tree:
        if self.peek() in ("-", "!"):
            return ["unary", self.take("-", "!"), self.operand()]
        if self.skip("read"):
            return ["read"]
        if self.skip("("):
            inner = self.expression()
            self.take(")")
            return inner
        if self.peek() == "number":
            return ["number", int(self.take("number"))]
        name = self.take("name")
        return ["call", name, self.listed(self.expression)] if self.peek() == "(" else ["name", name]


def run(text: str) -> str:
    try:
        return json.dumps(Parser(text).program())
    except Mistake as mistake:
        return json.dumps({"error": str(mistake)})
