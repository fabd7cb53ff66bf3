"""Stage 4: the optimiser. See section 4 of SPEC.md."""


def run(text: str) -> str:
    raise NotImplementedError("The optimiser is not written yet.")
