"""Reads a whole file, and says what importing it would do. Nothing is stored."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Any

from django.conf import settings

from core.errors import RuleError
from core.tables import open_table, quoted
from scoring.models import RatingImport
from scoring.moving_in import label_studio, table
from scoring.moving_in.scales import USUAL_SCALE, Scale
from scoring.moving_in.source import Rating, Remarks, Source
from scoring.rating_columns import NO_RATING, label_key, name_key
from scoring.rubric_editing import MAX_DIMENSIONS, MAX_NAME_CHARACTERS
from tasks.models import Round, Study
from tasks.services.intake import storable

MODES = {count: mode for mode, count in Study.ARM_COUNT.items()}
MOST_QUESTIONS = 100
MOST_NAME_CHARACTERS = 200
SAMPLE_JUDGMENTS = 10
SHOWN_VALUES = 12
NO_REMARKS = Remarks()


@dataclass(slots=True)
class NewJudgment:
    remarks: Remarks
    scores: dict[tuple[str, str], tuple[int, str]] = field(default_factory=dict)  # level and reason by arm, dimension


@dataclass
class Checked:
    source: Source
    sha256: str
    questions: list[dict[str, Any]] = field(default_factory=list)  # as found, with what becomes of each
    scales: dict[str, Scale] = field(default_factory=dict)  # by dimension
    judgments: dict[str, dict[str, NewJudgment]] = field(default_factory=dict)  # by task, then by rater

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(arm for key in self.judgments for arm in self.source.tasks[key].outputs))

    @property
    def raters(self) -> list[str]:
        return sorted({rater for by_rater in self.judgments.values() for rater in by_rater})


def check_file(file: IO[bytes], wanted: RatingImport) -> Checked:
    """Every problem, of a row or of the whole file, goes into the source's errors."""
    checked = Checked(Source(""), hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]
    limits = {"max_bytes": settings.MAX_TABLE_BYTES, "max_rows": settings.MAX_TABLE_ROWS}
    try:
        with open_table(file, [*table.COLUMNS, *label_studio.COLUMNS], **limits) as opened:
            read = label_studio.read_export if label_studio.is_export(opened) else table.read_table
            checked.source = read(opened, wanted.arm_name)
        checked.source.tidy_names()
        _gather(checked, _map_questions(checked, wanted.choices))
        _check_sizes(checked)
        if not checked.source.errors:
            study_to_continue(wanted, checked)
    except RuleError as refusal:
        checked.source.refuse(refusal.message)
    return checked


def _map_questions(checked: Checked, choices: dict[str, dict[str, str]]) -> dict[str, str]:
    """Fill in the scales, and return the dimension of each question that is imported."""
    source, dimensions, values = checked.source, {}, defaultdict[str, Counter[str]](Counter)
    for rating in source.ratings:
        values[rating.question][rating.value] += 1
    if len(values) > MOST_QUESTIONS:
        raise RuleError(f"The file asks {len(values):,} questions, and a rubric holds {MAX_DIMENSIONS}.")
    chosen = {name_key(name): choice for name, choice in choices.items()}
    for name in choices:
        if name_key(name) not in {"*", *(name_key(storable(question)) for question in values)}:
            source.refuse(f"The file has no question {quoted(name)}. It has {', '.join(map(quoted, values))}.")
    for question, counts in values.items():
        name = storable(question)
        is_numeric = any(not isinstance(label_key(value), str) for value in counts)
        choice = {"dimension": name, "scale": USUAL_SCALE * is_numeric} | chosen.get("*", {})
        choice |= chosen.get(name_key(name), {})
        shown = sorted(storable(value[:40]) for value, _ in counts.most_common(SHOWN_VALUES))
        checked.questions.append({"name": name, "answers": counts.total(), "values": shown, **choice})
        if dimension := " ".join(choice["dimension"].split()):
            try:
                dimensions[question] = _add_dimension(checked, dimension, choice["scale"], shown)
            except RuleError as refusal:
                source.refuse(f"Question {quoted(name)}: {refusal.message}")
        else:
            source.left_out[f"Answers to {quoted(name)}"] = counts.total()
    if len(checked.scales) > MAX_DIMENSIONS:
        source.refuse(f"A rubric holds at most {MAX_DIMENSIONS} dimensions. Leave some questions out.")
    return dimensions


def _add_dimension(checked: Checked, dimension: str, scale_text: str, values: list[str]) -> str:
    """Two questions may share a dimension, as when each was asked of one of two outputs."""
    if not scale_text.strip():
        raise RuleError(f"give its scale, worst first, or leave it out. It holds {', '.join(map(quoted, values))}.")
    if len(dimension) > MAX_NAME_CHARACTERS:
        raise RuleError(f"give its dimension a name of at most {MAX_NAME_CHARACTERS} characters.")
    dimension = next((name for name in checked.scales if name_key(name) == name_key(dimension)), dimension)
    scale = Scale(scale_text)
    if dimension not in checked.scales and scale.is_renumbered:
        ends = f"{quoted(scale.labels[0])} is level 1, and {quoted(scale.labels[-1])} is level {len(scale.labels)}"
        checked.source.notes.append(f"In the results for {quoted(dimension)}, {ends}.")
    if checked.scales.setdefault(dimension, scale).labels != scale.labels:
        raise RuleError(f"another question gives {quoted(dimension)} a different scale.")
    return dimension


def _gather(checked: Checked, dimensions: dict[str, str]) -> None:
    source = checked.source
    level_of = cache(lambda dimension, value: checked.scales[dimension].level(value))

    def judgment_of(task: str, rater: str) -> NewJudgment:
        by_rater = checked.judgments.setdefault(task, {})
        if rater not in by_rater:
            by_rater[rater] = NewJudgment(source.remarks.get((task, rater), NO_REMARKS))
        return by_rater[rater]

    def problem_with(rating: Rating, dimension: str) -> str:
        if (level := level_of(dimension, rating.value)) is None:
            if rating.value.casefold() in NO_RATING:
                source.left_out["Answers such as N/A"] += 1
                return ""
            return f"{quoted(rating.value)} is not on the scale {', '.join(checked.scales[dimension].labels)}"
        if rating.arm is None:
            return "nothing says which of the two outputs it rates. Leave the question out"
        if len(rating.reason) > settings.MAX_REASON_CHARACTERS:
            return f"its reason is over the limit of {settings.MAX_REASON_CHARACTERS:,} characters"
        scores = judgment_of(rating.task, rating.rater).scores
        if earlier := scores.get((rating.arm, dimension)):
            if earlier[0] != level:
                return f"{quoted(rating.rater)} already gave task {quoted(rating.task)} another rating for this"
            source.left_out["Ratings that repeat an earlier one"] += 1
        scores.setdefault((rating.arm, dimension), (level, rating.reason))
        return ""

    for rating in source.ratings:
        if rating.question in dimensions and (problem := problem_with(rating, dimensions[rating.question])):
            source.refuse(f"{rating.place}: {problem}.")
    for (task, rater), remarks in source.remarks.items():
        if remarks.winner:
            judgment_of(task, rater)
    if not source.errors and (unjudged := len(source.tasks) - len(checked.judgments)):
        source.left_out["Tasks that nobody rated"] = unjudged


def _check_sizes(checked: Checked) -> None:
    source, arms = checked.source, checked.arms
    if not checked.judgments and not source.errors:
        raise RuleError("The file holds no ratings or preferences.")
    if len(arms) > max(MODES):
        named = ", ".join(map(quoted, arms[:8]))
        raise RuleError(f"The file has {len(arms):,} arms ({named}), and a round holds {max(MODES)}. Split the file.")
    for name in [*arms, *checked.raters, *checked.judgments]:
        if len(name) > MOST_NAME_CHARACTERS:
            source.refuse(
                f"{quoted(name)} is too long for a name or id: the limit is {MOST_NAME_CHARACTERS} characters."
            )
    for key, by_rater in checked.judgments.items():
        if len(source.tasks[key].prompt) > settings.MAX_PROMPT_CHARACTERS:
            source.refuse(f"Task {quoted(key)}: its prompt is over {settings.MAX_PROMPT_CHARACTERS:,} characters.")
        if any(len(judgment.remarks.comment) > settings.MAX_REASON_CHARACTERS for judgment in by_rater.values()):
            source.refuse(f"Task {quoted(key)}: a comment is over {settings.MAX_REASON_CHARACTERS:,} characters.")


def study_to_continue(wanted: RatingImport, checked: Checked) -> Study | None:
    """A study of that name gets the import as its next round, if its rounds were imported too. None starts a study."""
    imported = Round.objects.filter(project=wanted.project_id, rating_import__sha256=checked.sha256)
    if earlier := imported.select_related("study").first():
        raise RuleError(f"This file has been imported already, as {earlier}.", code="conflict")
    study = Study.objects.filter(project=wanted.project_id, name__iexact=wanted.study_name).first()
    if study and (study.rounds.filter(imported_from="").exists() or not study.rounds.exists()):
        raise RuleError(f"The study {quoted(study.name)} is judged here. Give imported judgments a study of their own.")
    if study and study.mode != MODES[len(checked.arms)]:
        raise RuleError(f"The study {quoted(study.name)} has another number of arms than this file. Name a new study.")
    return study


def report_of(checked: Checked) -> dict[str, Any]:
    """For the preview. It is stored, so whatever it quotes is redacted."""
    source = checked.source
    judgments = [(key, *entry) for key, by_rater in checked.judgments.items() for entry in by_rater.items()]
    notes = [*source.notes, *(f"{what} are left out: {count:,}." for what, count in source.left_out.items())]
    return {
        "source": Round.Source(source.kind).label if source.kind else "",
        "tasks": len(checked.judgments),
        "judged_twice": sum(len(by_rater) > 1 for by_rater in checked.judgments.values()),
        "judgments": len(judgments),
        "scores": sum(len(judgment.scores) for _, _, judgment in judgments),
        "preferences": sum(bool(judgment.remarks.winner) for _, _, judgment in judgments),
        "rater_count": len(checked.raters),
        "raters": [name[:MOST_NAME_CHARACTERS] for name in checked.raters[:SHOWN_VALUES]],
        "arms": [storable(name[:MOST_NAME_CHARACTERS]) for name in checked.arms[:SHOWN_VALUES]],
        "questions": checked.questions,
        "notes": [storable(note) for note in notes[:50]],
        "errors": [storable(error) for error in source.errors],
        "more_errors": source.error_count - len(source.errors),
        "sample": [_sample(checked, *entry) for entry in judgments[:SAMPLE_JUDGMENTS]],
    }


def _sample(checked: Checked, key: str, rater: str, judgment: NewJudgment) -> dict[str, str]:
    by_arm = defaultdict(list)
    for (arm, dimension), (level, _) in judgment.scores.items():
        by_arm[arm].append(f"{dimension} {checked.scales[dimension].labels[level - 1]}")
    answers = [f"{arm}: {', '.join(scores)}." for arm, scores in by_arm.items()]
    answers += [f"Prefers {judgment.remarks.winner}."] * bool(judgment.remarks.winner)
    texts = {"task": key, "prompt": checked.source.tasks[key].prompt, "answers": " ".join(answers)}
    return {name: storable(text[:5000])[:300] for name, text in texts.items()} | {"rater": rater[:MOST_NAME_CHARACTERS]}
