"""Stage 1: the lexer. See section 1 of SPEC.md."""


def run(text: str) -> str:
    raise NotImplementedError("The lexer is not written yet.")
