from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from compliance import accounts, audit
from compliance.access import acting_user, visible_clients
from compliance.admin.scoped import ManagerAdmin
from compliance.models import Role, User
from core.admin import decision
from core.errors import RuleError
from core.validation import refuse_field
from experts.admin import forms
from experts.admin.filters import AvailabilityFilter, NeedsFilter, StackFilter, TierFilter
from experts.downloads import workforce_table
from experts.models import Expert, Stack, Tier, TierProposal
from experts.progress import stack_progress
from experts.queue import accepted_work
from experts.services import admission, invitations, profiles, tiers

Status = Expert.Status


@admin.register(Stack)
class StackAdmin(ManagerAdmin):
    about = "Tasks belong to a stack, and an expert holds a tier in each of theirs."
    search_fields = ["name"]
    fields = ["name"]
    ordering = ["name"]

    def create(self, actor: User, name: str) -> Stack:
        return admission.save_stack(actor=actor, name=name)

    def update(self, actor: User, stack: Stack, **changes: Any) -> None:
        admission.save_stack(actor=actor, name=stack.name, stack=stack)


def _link_to_pass_on(user: User, expert: Expert) -> dict[str, str]:
    """What e-mail would have carried. An invitation shows only to its sender, since it opens the account."""
    if settings.HAS_MAIL_SERVER:
        return {}
    if not expert.user.email_is_trusted:
        return {
            "link_label": "Link to confirm it",
            "link": settings.BASE_URL + admission.address_proof_path(expert.user),
        }
    open_ones = accounts.sent_invitations(user).filter(user=expert.user, expires_at__gt=timezone.now())
    if not expert.user.has_joined and (invitation := open_ones.first()):
        return {"link_label": "Invitation link", "link": accounts.invitation_link(invitation)}
    return {}


def _at(*statuses: Status) -> Any:
    return lambda expert: expert.status in statuses


@admin.register(Expert)
class ExpertAdmin(ManagerAdmin):
    about = "Applicants and experts. All managers share them; an expert sees a project only from one of its pools."
    when_empty = "Add an expert to invite them, or invite many from a file."
    list_display = ["person", "standing", "tiers_held", "years", "accepted", "available", "clearance"]
    list_filter = [NeedsFilter, "status", StackFilter, TierFilter, AvailabilityFilter, "clearance"]
    search_fields = ["user__name", "user__email", "employers", "languages"]
    ordering = ["user__name", "pk"]
    actions = ["download"]
    summary_template = "admin/experts/expert_summary.html"
    fieldsets = [
        ("Profile", {"fields": ["stacks", "years_of_experience", "employers", "background", "languages"]}),
        ("Work", {"fields": ["hours_a_week", "away_until", "capacity", "clearance"]}),
    ]

    class Media:
        css = {"all": ["css/experts.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Expert]:
        held = Tier.objects.current().select_related("stack").defer("reason").order_by("-level", "stack__name")
        experts = (
            super()
            .get_queryset(request)
            .exclude(status=Expert.Status.IMPORTED)
            .select_related("user")
            .annotate(accepted_work=accepted_work())
        )
        return experts.prefetch_related("stacks", Prefetch("tiers", held, to_attr="held"))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.fieldsets if obj else [(None, {"fields": ["email", "name", "start", "stacks", "tier"]})]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs | ({} if obj else {"form": forms.InviteForm}))

    @admin.display(description="Name", ordering="user__name")
    def person(self, expert: Expert) -> str:
        return format_html('{} <span class="address">{}</span>', expert, expert.user.email if expert.user.name else "")

    @admin.display(description="Status", ordering="status")
    def standing(self, expert: Expert) -> str:
        return render_to_string("experts/status.html", {"status": expert.status, "label": expert.get_status_display()})

    @admin.display(description="Stacks and tiers")
    def tiers_held(self, expert: Any) -> str:
        tiered = {tier.stack_id for tier in expert.held}
        chips = [("", f"{tier.stack} {tier.level}") for tier in expert.held]
        chips += [("untiered", stack.name) for stack in expert.stacks.all() if stack.pk not in tiered]
        return format_html_join(" ", '<span class="stack-chip {}">{}</span>', chips)

    @admin.display(description="Years", ordering="years_of_experience")
    def years(self, expert: Expert) -> int:
        return expert.years_of_experience

    @admin.display(description="Accepted", ordering="accepted_work")
    def accepted(self, expert: Any) -> int:
        return expert.accepted_work

    @admin.display(ordering="hours_a_week")
    def available(self, expert: Expert) -> str:
        return expert.availability.replace(" h a week", "\u00a0h\u00a0a\u00a0week")

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if row:
            ledger = f"{reverse('admin:experts_earning_changelist')}?expert__id__exact={row.pk}"
            record = [("Scorecard", reverse("scorecard", args=[row.pk])), ("Ledger", ledger)]
            return [*(record if row.has_been_admitted else []), *super().links(user, row)]
        links = [("Pool charts", reverse("pool_charts")), ("Invite from a file", reverse("invite_experts"))]
        return links if settings.HAS_MAIL_SERVER else [*links, ("Invitation links (CSV)", reverse("invitation_links"))]

    def summary_context(self, user: User, row: Expert) -> dict[str, Any]:
        moves = [(move.made_at, move, move.made_by) for move in row.moves.select_related("made_by")]
        changes = [(tier.set_at, tier, tier.set_by) for tier in row.tiers.select_related("set_by", "stack")]
        return _link_to_pass_on(user, row) | {
            "exams": row.exam_results.order_by("pk"),
            "has_signed": admission.has_signed_admission_nda(row),
            "barred": row.conflicts.filter(pk__in=visible_clients(user, Role.MANAGER)),
            "appeals": row.appeals.select_related("move", "tier__stack").order_by("-pk"),
            "progress": stack_progress(row),
            "proposals": row.tier_proposals.filter(status=TierProposal.Status.OPEN).select_related("stack"),
            "decisions": sorted([*moves, *changes], key=lambda entry: entry[0], reverse=True),
        }

    def create(self, actor: User, email: str, start: str, **values: Any) -> Expert:
        if Expert.objects.filter(user__email=email.lower()).exists():
            raise refuse_field("email", "This person is already on the list of experts.")
        return invitations.invite_expert(actor=actor, email=email, status=start, **values)

    def update(self, actor: User, expert: Expert, **changes: Any) -> None:
        profiles.update_expert(actor=actor, expert_id=expert.pk, **changes)

    @admin.action(description="Download as CSV")
    def download(self, request: HttpRequest, experts: QuerySet[Any]) -> HttpResponseBase:
        user = acting_user(request)
        audit.record("experts.downloaded", actor=user, target=user, count=experts.count())
        return workforce_table(experts)

    def _step(self, actor: User, expert: Expert, before: Status, after: Status, reason: str) -> str:
        """A bulk action must not sweep up people who stand elsewhere."""
        if expert.status != before:
            raise RuleError(f"This is only for those at {before.label}.")
        return self.move(actor, expert, after, reason)

    @decision("Pass screening", form=forms.reason_form("Your profile fits."), when=_at(Status.SCREENING), bulk=True)
    def pass_screening(self, actor: User, expert: Expert, reason: str) -> str:
        """They can then take the exam. A pass leads to the NDA, and signing it starts their probation."""
        return self._step(actor, expert, Status.SCREENING, Status.EXAM, reason)

    @decision("Allow more attempts", form=forms.reason_form(), when=lambda e: e.status == "exam" and e.failed_exams > 0)
    def allow_attempts(self, actor: User, expert: Expert, reason: str) -> str:
        """They get a fresh set of attempts, with no wait, as long as there are items that they have not seen."""
        return self._step(actor, expert, Status.EXAM, Status.EXAM, reason)

    @decision(
        "End probation", form=forms.reason_form("Your first work held up."), when=_at(Status.PROBATION), bulk=True
    )
    def end_probation(self, actor: User, expert: Expert, reason: str) -> str:
        """They become active."""
        return self._step(actor, expert, Status.PROBATION, Status.ACTIVE, reason)

    @decision("Change status", form=forms.MoveForm, bulk=True)
    def move(self, actor: User, expert: Expert, status: Status, reason: str) -> str:
        """Reject, suspend, reinstate or retire. Moving an applicant to NDA waives the exam.

        Someone who stops working gives back the seats that they hold, and keeps what they have earned.
        """
        moved = admission.move_expert(actor=actor, expert_id=expert.pk, status=status, reason=reason)
        return f"{moved} is now at: {moved.get_status_display()}."

    @decision("Set a tier", form=forms.TierForm, when=lambda expert: expert.status not in Expert.GONE, bulk=True)
    def set_tier(self, actor: User, expert: Expert, **values: Any) -> str:
        """They can take tasks in this stack up to that difficulty."""
        return f"{tiers.set_tier(actor=actor, expert_id=expert.pk, **values)} is set."

    @decision("Withdraw a tier", form=forms.WithdrawalForm, when=lambda expert: bool(expert.held))
    def end_tier(self, actor: User, expert: Expert, **values: Any) -> str:
        """No more tasks in this stack reach them. They can finish what they hold."""
        tiers.end_tier(actor=actor, expert_id=expert.pk, **values)
        return "The tier is withdrawn."

    @decision("Set the clearance", form=forms.ClearanceForm, when=lambda expert: False, bulk=True)
    def set_clearance(self, actor: User, expert: Expert, clearance: int) -> None:
        """An expert works only on projects that are no more sensitive than their clearance."""
        profiles.update_expert(actor=actor, expert_id=expert.pk, clearance=clearance)

    @decision("Check conflicts", form=forms.ConflictsForm)
    def set_conflicts(self, actor: User, expert: Expert, clients: Any) -> str:
        """They get no work from the clients that you tick, and give back any that they hold."""
        profiles.set_conflicts(actor=actor, expert_id=expert.pk, clients=list(clients))
        return "The conflicts are saved."
