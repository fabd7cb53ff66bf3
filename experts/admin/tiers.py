from typing import Any

from django.contrib import admin
from django.urls import reverse
from django.utils.html import format_html

from compliance.admin.scoped import ManagerAdmin
from compliance.models import User
from core.admin import decision
from core.forms import ReasonForm
from experts.admin import forms
from experts.models import Appeal, TierProposal
from experts.services import appeals, proposals


def _is_open(row: TierProposal | Appeal) -> bool:
    return row.status == "open"


class AboutExpertAdmin(ManagerAdmin):
    search_fields = ["expert__user__name", "expert__user__email"]

    class Media:
        css = {"all": ["css/experts.css"]}

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return [("Open the expert", reverse("admin:experts_expert_change", args=[row.expert_id]))] if row else []

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        undecided = ("decided_by", "decided_at", "note", "reply") if obj and _is_open(obj) else ()
        return [name for name in self.fields or () if name not in undecided]

    @admin.display(description="Expert", ordering="expert__user__name")
    def person(self, row: TierProposal | Appeal) -> str:
        return str(row.expert)


@admin.register(TierProposal)
class TierProposalAdmin(AboutExpertAdmin):
    about = "Jurybox proposes tiers from the admission policy. Nothing changes until you confirm, singly or in bulk."
    when_empty = "Proposals appear when someone is admitted, when their record meets another tier, or a tier runs out."
    list_display = ["person", "stack", "change", "grounds", "status", "created_at"]
    list_filter = ["status", "kind", "stack"]
    list_select_related = ["expert__user", "stack"]
    fields = ["stack", "change", "grounds", "status", "created_at", "decided_by", "decided_at", "note"]

    @admin.display(description="Change", ordering="kind")
    def change(self, proposal: TierProposal) -> str:
        moves = proposal.before not in (0, proposal.level)
        levels = f"{proposal.before} to {proposal.level}" if moves else proposal.level
        return format_html('<span class="nowrap">{}: {}</span>', proposal.get_kind_display(), levels)

    @admin.display(description="Evidence")
    def grounds(self, proposal: TierProposal) -> str:
        return format_html('<span class="text">{}</span>', proposal.evidence)

    @decision("Confirm", form=forms.NoteForm, when=_is_open, bulk=True)
    def confirm(self, actor: User, proposal: TierProposal, note: str) -> str:
        """The tier changes at once. The expert sees the evidence, and can appeal."""
        return f"{proposals.confirm_proposal(actor=actor, proposal_id=proposal.pk, note=note)} is set."

    @decision("Decline", form=ReasonForm, when=_is_open, bulk=True)
    def decline(self, actor: User, proposal: TierProposal, reason: str) -> str:
        """The tier stays. The policy proposes this again only after a whole new sample of checked work."""
        proposals.decline_proposal(actor=actor, proposal_id=proposal.pk, reason=reason)
        return "The proposal is declined."


@admin.register(Appeal)
class AppealAdmin(AboutExpertAdmin):
    about = "Experts may appeal once against each tier, rejection or suspension."
    when_empty = "Nobody has appealed."
    list_display = ["person", "against", "status", "created_at"]
    list_filter = ["status"]
    list_select_related = ["expert__user", "tier__stack", "move"]
    fields = ["against", "grounds", "their_case", "status", "created_at", "decided_by", "decided_at", "reply"]

    def against(self, appeal: Appeal) -> str:
        return appeal.subject

    @admin.display(description="Its reason")
    def grounds(self, appeal: Any) -> str:
        by = appeal.tier.set_by if appeal.tier else appeal.move.made_by
        return format_html('<span class="text">{} ({})</span>', (appeal.tier or appeal.move).reason, by or "Jurybox")

    def their_case(self, appeal: Appeal) -> str:
        return format_html('<span class="text">{}</span>', appeal.reason)

    @decision("Uphold", form=forms.UpholdForm, when=_is_open)
    def uphold(self, actor: User, appeal: Appeal, **values: Any) -> str:
        """The tier changes, or the rejection or suspension is undone."""
        appeals.uphold_appeal(actor=actor, appeal_id=appeal.pk, **values)
        return "The appeal is upheld."

    @decision("Deny", form=forms.reason_form(), when=_is_open, bulk=True)
    def deny(self, actor: User, appeal: Appeal, reason: str) -> str:
        """The decision stands."""
        appeals.deny_appeal(actor=actor, appeal_id=appeal.pk, reason=reason)
        return "The appeal is denied."
