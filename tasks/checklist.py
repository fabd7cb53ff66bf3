"""The four questions that suggest a task's difficulty."""

from collections.abc import Mapping

from core.validation import refuse_field

# Each question's answers are worth 0, 1 and 2 points.
QUESTIONS = {
    "files": ("Files touched", ["One", "Two to five", "More than five"]),
    "ambiguity": ("Ambiguity", ["Fully specified", "Some choices left open", "The goal must be worked out"]),
    "knowledge": ("Depth of knowledge", ["The language is enough", "A framework or this codebase", "A specialist's"]),
    "length": ("Time by hand", ["Under an hour", "Up to half a day", "Longer"]),
}
DIFFICULTY_BY_POINTS = [1, 1, 2, 2, 3, 3, 4, 5, 5]


def suggest_difficulty(answers: Mapping[str, int]) -> int:
    for name, (label, options) in QUESTIONS.items():
        if answers.get(name) not in range(len(options)):
            raise refuse_field(name, f'Answer "{label}".')
    return DIFFICULTY_BY_POINTS[sum(answers[name] for name in QUESTIONS)]


def describe(answers: Mapping[str, int]) -> list[tuple[str, str]]:
    return [(label, options[answers[name]]) for name, (label, options) in QUESTIONS.items() if name in answers]
