from collections.abc import Collection


def stack_spellings(names: Collection[str]) -> dict[str, str]:
    """From how a table may spell a stack, in lower case, to its name. "Java and Kotlin" also goes by either half."""
    halves = {half.casefold(): name for name in names for half in name.split(" and ")}
    return halves | {name.casefold(): name for name in names}
