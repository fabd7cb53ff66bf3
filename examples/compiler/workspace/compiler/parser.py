"""Stage 2: the parser. See section 2 of SPEC.md."""


def run(text: str) -> str:
    raise NotImplementedError("The parser is not written yet.")
