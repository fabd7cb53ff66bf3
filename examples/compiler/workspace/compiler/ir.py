"""Stage 3: the translation to IR. See section 3 of SPEC.md."""


def run(text: str) -> str:
    raise NotImplementedError("The translation to IR is not written yet.")
