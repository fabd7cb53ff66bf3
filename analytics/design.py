"""What a round set out to compare. It heads every result, so that a result can be read without the database."""

from typing import Any

from analytics.models import Thresholds
from scoring.rubrics import rubric_of
from tasks.models import Arm, Round, Study

Data = dict[str, Any]

# Raise this when the same judgments would give other figures.
METHOD_VERSION = 1
SEED = 0


def thresholds_of(study: Study) -> Thresholds:
    return Thresholds.objects.filter(study=study).first() or Thresholds(study=study)


def design_of(round: Round) -> Data:
    study, version, thresholds = round.study, rubric_of(round).version, thresholds_of(round.study)
    previous = dict(Arm.objects.filter(project=round.project_id).values_list("pk", "replaces"))

    def lineage(arm_id: int) -> int:
        """The arm's first version. All the arms of a single-mode study are taken as versions of one agent."""
        seen = {arm_id}
        while (earlier := previous[arm_id]) and earlier not in seen:
            seen.add(arm_id := earlier)
        return 0 if study.mode == Study.Mode.SINGLE else arm_id

    return {
        "method_version": METHOD_VERSION,
        "seed": SEED,
        "study": {"id": study.pk, "name": study.name, "mode": study.mode},
        "round": {"id": round.pk, "number": round.number},
        "rubric": {"id": version.pk, "name": str(version)},
        "arms": [
            {
                "id": pin.arm_id,
                "name": pin.arm.name,
                "version": pin.arm.version,
                "is_anchor": pin.is_anchor,
                "lineage": lineage(pin.arm_id),
            }
            for pin in round.pinned_arms.select_related("arm")
        ],
        "dimensions": [{"key": d.key, "name": d.name, "levels": len(d.levels)} for d in version.dimensions.all()],
        "thresholds": {name: getattr(thresholds, name) for name in ("same_margin", "steady_margin", "bad_score")},
    }


def candidates_of(design: Data) -> list[int]:
    return [arm["id"] for arm in design["arms"] if not arm["is_anchor"]]


def anchor_of(design: Data) -> int | None:
    return next((arm["id"] for arm in design["arms"] if arm["is_anchor"]), None)


def arm_names(design: Data) -> dict[int, str]:
    return {arm["id"]: arm["name"] for arm in design["arms"]}


def dimension_names(design: Data) -> dict[str, str]:
    return {"overall": "Overall"} | {dimension["key"]: dimension["name"] for dimension in design["dimensions"]}
