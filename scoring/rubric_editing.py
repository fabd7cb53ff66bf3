"""Managers write rubrics, and choose the one that a study asks."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from compliance import audit
from compliance.access import access_project
from compliance.models import Role, User
from core.errors import RuleError
from core.validation import refuse_field, save_valid
from scoring.access import access_rubric
from scoring.form import OVERALL
from scoring.models import Dimension, Rubric, RubricVersion
from scoring.rubrics import RULES, add_version, choice_of, default_rubric, latest_version
from tasks.access import access_study

Described = dict[str, Any]  # a dimension's values, as in `default_rubric.DIMENSIONS`

MAX_DIMENSIONS = 20
MIN_LEVELS, MAX_LEVELS = 2, 9  # each level has a number key
MAX_NAME_CHARACTERS = 100
MAX_TEXT_CHARACTERS = 1000
KEY = re.compile(r"[a-z][a-z0-9_]{0,59}")


def described(version: RubricVersion) -> list[Described]:
    return [dict(row) for row in version.dimensions.values("key", "name", "question", "levels", "owner_only")]


def _line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def new_key(name: str, taken: set[str]) -> str:
    stem = slugify(name).replace("-", "_")[:50]
    stem = stem if KEY.fullmatch(stem) else "dimension"
    return next(key for n in count(1) if (key := stem if n == 1 else f"{stem}_{n}") not in taken)


def _levels_problem(levels: list[dict[str, str]]) -> str | None:
    if not MIN_LEVELS <= len(levels) <= MAX_LEVELS:
        return f"Give {MIN_LEVELS} to {MAX_LEVELS} levels, not {len(levels)}."
    for number, level in enumerate(levels, 1):
        if not (level["label"] and level["description"]):
            return f"Level {number} needs a label and a description, with a colon between them."
        if len(level["label"]) > MAX_NAME_CHARACTERS or len(level["description"]) > MAX_TEXT_CHARACTERS:
            return (
                f"Level {number} is too long. A label holds at most {MAX_NAME_CHARACTERS} characters, "
                f"and a description {MAX_TEXT_CHARACTERS:,}."
            )
    return None


def _problems(row: Described, earlier: list[Described]) -> dict[str, str]:
    problems = {}
    if not 0 < len(row["name"]) <= MAX_NAME_CHARACTERS:
        problems["name"] = f"Give it a name of at most {MAX_NAME_CHARACTERS} characters."
    elif any(other["name"].casefold() == row["name"].casefold() for other in earlier):
        problems["name"] = "Another dimension has this name."
    if not KEY.fullmatch(row["key"]):
        problems["key"] = "A key starts with a letter, and has up to 60 small letters, digits and underscores."
    elif row["key"] in (OVERALL, *(other["key"] for other in earlier)):
        problems["key"] = "This key is taken."
    if len(row["question"]) > MAX_TEXT_CHARACTERS:
        problems["question"] = f"A question holds at most {MAX_TEXT_CHARACTERS:,} characters."
    if problem := _levels_problem(row["levels"]):
        problems["levels"] = problem
    return problems


def clean_dimensions(dimensions: Sequence[Described], earlier_keys: Sequence[str] = ()) -> list[Described]:
    """A dimension without a key gets one from its name. It avoids `earlier_keys`, so as to start a new trend."""
    if len(dimensions) > MAX_DIMENSIONS:
        raise RuleError(f"A rubric holds at most {MAX_DIMENSIONS} dimensions.", code="invalid")
    taken = {OVERALL, *earlier_keys, *(_line(given.get("key", "")) for given in dimensions)}
    rows: list[Described] = []
    problems: dict[str, str] = {}
    for index, given in enumerate(dimensions):
        row: Described = {name: _line(given.get(name, "")) for name in ("key", "name", "question")}
        row["key"] = row["key"] or new_key(row["name"], taken)
        row["levels"] = [{part: _line(level[part]) for part in ("label", "description")} for level in given["levels"]]
        row["owner_only"] = bool(given.get("owner_only"))
        problems |= {f"dimensions.{index}.{name}": text for name, text in _problems(row, rows).items()}
        taken.add(row["key"])
        rows.append(row)
    if problems:
        raise RuleError("Correct the marked dimensions.", code="invalid", fields=problems)
    if all(row["owner_only"] for row in rows):
        raise RuleError("A rubric needs at least one dimension that reviewers judge too.", code="invalid")
    return rows


def _name(rubric: Rubric, name: str) -> None:
    if Rubric.objects.filter(project=rubric.project_id, name=_line(name)).exclude(pk=rubric.pk).exists():
        raise refuse_field("name", "The project already has a rubric of this name.")
    save_valid(rubric, ["name"], name=_line(name))


@transaction.atomic
def create_rubric(*, actor: User, project_id: int, name: str, dimensions: Sequence[Described]) -> Rubric:
    project = access_project(actor, project_id, Role.MANAGER)
    default_rubric(project)  # before another rubric can take its name
    rubric = Rubric(project=project)
    _name(rubric, name)
    add_version(rubric, 1, clean_dimensions(dimensions), actor)
    audit.record("rubric.created", actor=actor, target=rubric)
    return rubric


@transaction.atomic
def edit_rubric(
    *, actor: User, rubric_id: int, based_on: int, name: str, dimensions: Sequence[Described]
) -> RubricVersion:
    """Return the latest version, which is a new one if a dimension changed. `based_on` numbers the one edited."""
    rubric = access_rubric(actor, rubric_id, lock=True)
    version, was_named = latest_version(rubric), rubric.name
    earlier_keys = Dimension.objects.filter(version__rubric=rubric).values_list("key", flat=True)
    cleaned = clean_dimensions(dimensions, list(earlier_keys))
    _name(rubric, name)
    if rubric.name != was_named:
        audit.record("rubric.renamed", actor=actor, target=rubric)
    if cleaned == described(version):
        return version
    if based_on != version.number:
        raise RuleError(f"Version {version.number} was saved while you were editing.", code="conflict")
    version = add_version(rubric, version.number + 1, cleaned, actor)
    audit.record("rubric.revised", actor=actor, target=rubric, version=version.number)
    return version


@transaction.atomic
def choose_rubric(*, actor: User, study_id: int, rubric_id: int, **rules: bool) -> None:
    """For the study's rounds that have not opened yet. `rules` are any of `RULES`."""
    study, rubric = access_study(actor, study_id), access_rubric(actor, rubric_id)
    if rubric.project_id != study.project_id:
        raise refuse_field("rubric", "That rubric belongs to another project.")
    save_valid(choice_of(study), ["rubric", *RULES], rubric=rubric, **rules)
    audit.record("study.rubric_chosen", actor=actor, target=study, rubric=rubric.pk, **rules)
