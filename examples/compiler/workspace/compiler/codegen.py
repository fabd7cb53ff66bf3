"""Stage 5: the code generator. See section 5 of SPEC.md."""


def run(text: str) -> str:
    raise NotImplementedError("The code generator is not written yet.")
