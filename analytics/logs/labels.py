"""Changing the labels of stored traces: one by a person, or all of them by another classifier."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analytics.classifiers import classifier_for
from analytics.logs.access import UPLOADER_ROLES, access_mined
from analytics.logs.rows import BATCH_TRACES, Labelled, first_batch, label, save_mined
from analytics.models import LabelCorrection, MinedTrace
from analytics.reactions import Label, Prediction
from analytics.signals.conversation import reaction_steps
from analytics.signals.definitions import DEFINITIONS_VERSION
from analytics.signals.findings import Findings
from compliance import audit
from compliance.models import Project, User
from core.errors import RuleError
from core.validation import refuse_field
from traces.services import load_trace, load_traces


@transaction.atomic
def correct_label(*, actor: User, mined_id: int, step: int, label: str | None) -> MinedTrace:
    """Set a reaction's label, or with None go back to the classifier's. The signals follow at once."""
    access_mined(actor, mined_id, *UPLOADER_ROLES)
    row = MinedTrace.objects.select_for_update().get(pk=mined_id)
    if label is not None and label not in set(Label):
        raise refuse_field("label", f"Choose from: {', '.join(Label)}.")
    if row.trace is None or row.trace.emptied_at:
        raise RuleError("Only this log's signals are kept, so its labels cannot change.")
    reactions = Findings.from_json(row.detail.data).reactions
    predictions = {reaction.step: Prediction(reaction.predicted, reaction.confidence) for reaction in reactions}
    if step not in predictions:
        raise refuse_field(
            "step", "That step is no reaction. Only what the user typed after the agent acted has a label."
        )
    content = load_trace(row.trace)
    if predictions.keys() != {reaction.number for reaction in reaction_steps(content)}:
        raise RuleError("This trace is about to be mined again under new definitions. Try again in a few minutes.")
    if label is None:
        LabelCorrection.objects.filter(trace=row.trace, step=step).delete()
    else:
        values = {"label": label, "corrected_by": actor, "corrected_at": timezone.now()}
        LabelCorrection.objects.update_or_create(trace=row.trace, step=step, defaults=values)
    save_mined([Labelled(row, content, predictions)])
    audit.record("label.corrected", actor=actor, target=row, step=step, label=label, predicted=predictions[step].label)
    return MinedTrace.objects.get(pk=mined_id)


def outdated(project_id: int, classifier_version: str) -> QuerySet[MinedTrace]:
    rows = MinedTrace.objects.filter(project=project_id, trace__isnull=False, trace__emptied_at=None)
    return rows.exclude(definitions_version=DEFINITIONS_VERSION, classifier_version=classifier_version)


def mine_again(project_id: int) -> None:
    """Mine what other definitions or another classifier produced. People's labels stay."""
    last = 0
    while True:
        classifier = classifier_for(Project.objects.get(pk=project_id))  # the choice may change meanwhile
        waiting = outdated(project_id, classifier.version)
        found = waiting.filter(pk__gt=last).select_related("trace").order_by("pk")[:BATCH_TRACES]
        if not (rows := {trace: row for row, trace in first_batch((row, row.trace) for row in found if row.trace)}):
            return
        labelled = label([(rows[trace], content) for trace, content in load_traces(rows)], classifier)
        last = labelled[-1].row.pk
        with transaction.atomic():
            locked = waiting.filter(pk__in=[each.row.pk for each in labelled]).select_for_update().order_by("pk")
            unchanged = set(locked.values_list("trace", "run_outcome"))
            save_mined([each for each in labelled if (each.row.trace_id, each.row.run_outcome) in unchanged])
