"""The system proposes a tier, with its evidence. Only a manager's confirmation changes one."""

from collections.abc import Collection

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.access import require_manager
from compliance.models import User
from core.errors import RuleError
from core.validation import require_reason
from experts.access import access_other_expert, lock_expert
from experts.models import LEVELS, Expert, Policy, Tier, TierProposal, TierRule
from experts.records import StackRecord, stack_records
from experts.services.tiers import set_tier
from experts.tier_policy import Advice, advise

Status, Kind = TierProposal.Status, TierProposal.Kind
REVIEW_BATCH = 500


def _open(**values: object) -> TierProposal:
    proposal = TierProposal.objects.create(**values)
    details = {"expert": proposal.expert_id, "stack": proposal.stack_id, "level": proposal.level}
    audit.record("tier.proposed", actor=None, target=proposal, **details)
    return proposal


def _was_declined(advice: Advice, found: StackRecord, declined: TierProposal | None, min_sample: int) -> bool:
    """A manager's no holds until the tier changes, or a whole new sample has come in."""
    if declined is None or (declined.kind, declined.level) != (advice.kind, advice.level):
        return False
    if found.tier and found.tier.set_at > declined.created_at:
        return False
    return found.record.checked < declined.sample + min_sample


@transaction.atomic
def review_tiers(expert_ids: Collection[int]) -> None:
    """Bring these experts' open proposals in line with the policy. Safe to repeat."""
    experts = Expert.objects.filter(pk__in=expert_ids).select_for_update(no_key=True).order_by("pk")
    statuses = dict(experts.values_list("pk", "status"))
    records = stack_records([pk for pk, status in statuses.items() if status in Expert.WORKING])
    proposals = TierProposal.objects.filter(expert__in=expert_ids, status__in=[Status.OPEN, Status.DECLINED])
    newest = {(p.status, p.expert_id, p.stack_id): p for p in proposals.order_by("pk")}
    rules, min_sample = {rule.level: rule for rule in TierRule.objects.all()}, Policy.current().min_sample
    now, wanted = timezone.now(), {}
    for place, found in records.items():
        advice = advise(rules, found.record, found.tier, min_sample=min_sample, now=now)
        if advice and not _was_declined(advice, found, newest.get((Status.DECLINED, *place)), min_sample):
            wanted[place] = advice

    for proposal in (p for p in newest.values() if p.status == Status.OPEN):
        place, row = (proposal.expert_id, proposal.stack_id), TierProposal.objects.filter(pk=proposal.pk)
        advice = wanted.get(place)
        if not proposal.by_policy and statuses[proposal.expert_id] not in Expert.GONE:
            wanted.pop(place, None)
        elif advice and (advice.kind, advice.level) == (proposal.kind, proposal.level):
            del wanted[place]
            if advice.evidence != proposal.evidence:
                row.update(evidence=advice.evidence, sample=records[place].record.checked)
        else:
            row.update(status=Status.LAPSED, decided_at=now)

    for place, advice in wanted.items():
        found = records[place]
        _open(
            expert_id=place[0],
            stack_id=place[1],
            kind=advice.kind,
            before=found.tier.level if found.tier else 0,
            level=advice.level,
            evidence=advice.evidence,
            sample=found.record.checked,
        )


def review_all_tiers() -> None:
    """For what no event announces: a tier nearing its expiry, or a changed policy."""
    ids = list(Expert.objects.filter(status__in=Expert.WORKING).order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), REVIEW_BATCH):
        review_tiers(ids[start : start + REVIEW_BATCH])


@transaction.atomic
def propose_tier_change(
    *, expert_id: int, step: int, evidence: str, sample: int = 0, stack_ids: Collection[int] | None = None
) -> list[TierProposal]:
    """Ask managers to move the expert's tiers one `step` up (1) or down (-1), in these stacks or in all.

    For quality rules, which have a minimum sample of their own. Every manager and the expert may read `evidence`, so
    it names no project. The result is empty when no tier can move, or that move already waits for a manager.
    """
    tiers = lock_expert(expert_id).tiers.current()
    made = []
    for tier in tiers if stack_ids is None else tiers.filter(stack__in=stack_ids):
        level, place = tier.level + step, {"expert_id": expert_id, "stack_id": tier.stack_id}
        waiting = TierProposal.objects.filter(status=Status.OPEN, **place)
        # Doubt outranks praise: a waiting demotion is never replaced.
        if level not in LEVELS or waiting.filter(level=level).exists() or waiting.filter(kind=Kind.DEMOTION).exists():
            continue
        waiting.update(status=Status.LAPSED, decided_at=timezone.now())
        kind = Kind.PROMOTION if step > 0 else Kind.DEMOTION
        made.append(
            _open(kind=kind, before=tier.level, level=level, evidence=evidence, sample=sample, by_policy=False, **place)
        )
    return made


def _decide(actor: User, proposal_id: int, status: TierProposal.Status, note: str) -> TierProposal:
    require_manager(actor)
    proposal = get_object_or_404(TierProposal, pk=proposal_id)
    access_other_expert(actor, proposal.expert_id)
    proposal.refresh_from_db()
    if proposal.status != Status.OPEN:
        raise RuleError(f"The proposal is no longer open: it is {proposal.status}.", code="conflict")
    proposal.status, proposal.note, proposal.decided_by, proposal.decided_at = status, note, actor, timezone.now()
    proposal.save(update_fields=["status", "note", "decided_by", "decided_at"])
    audit.record(f"tier_proposal.{status}", actor=actor, target=proposal)
    return proposal


@transaction.atomic
def confirm_proposal(*, actor: User, proposal_id: int, note: str = "") -> Tier:
    proposal = _decide(actor, proposal_id, Status.CONFIRMED, note.strip())
    reason = "\n".join(filter(None, [f"{proposal.get_kind_display()}.", proposal.note, proposal.evidence]))
    return set_tier(
        actor=actor, expert_id=proposal.expert_id, stack=proposal.stack, level=proposal.level, reason=reason
    )


@transaction.atomic
def decline_proposal(*, actor: User, proposal_id: int, reason: str) -> None:
    _decide(actor, proposal_id, Status.DECLINED, require_reason(reason))
