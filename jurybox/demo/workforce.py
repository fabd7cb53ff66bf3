"""People at each step of admission, and decisions on tiers and pay that wait for the manager."""

from datetime import timedelta

from django.utils import timezone

from experts import ledger
from experts import services as experts
from experts.models import Expert, Stack
from experts.services import admission, appeals, profiles, proposals
from experts.services.policy import update_policy
from jurybox.demo.world import CLICKER, SIMULATED, Demo, address_of
from qa.track_records import report_track_records

Status = Expert.Status
# Experts in no study's pool: name, years of experience, hours a week and tiers.
RESERVE = [
    ("Ines Poplar", 16, 10, {"Rust": 5, "C and C++": 4}),
    ("Bao Hawthorn", 8, None, {"Java and Kotlin": 4, "Go": 2}),
    ("Oskar Fir", 2, 20, {"Python": 2}),
    ("Amara Teak", 1, 15, {"TypeScript": 1}),
]


def _apply(demo: Demo, name: str, years: int, stacks: list[Stack], email: str = "", **profile: str) -> Expert:
    expert = admission.apply(
        email=email or address_of(name),
        name=name,
        password=demo.password,
        stacks=stacks,
        years_of_experience=years,
        employers="Example Retail\nExample Logistics",
        languages="English, 中文",
        background=f"Payment and search services, and their test suites. {SIMULATED}",
        **profile,
    )
    token = admission.address_proof_path(expert.user).rstrip("/").rpartition("/")[2]
    admission.confirm_address(actor=expert.user, token=token)
    return expert


def _add_applicants(demo: Demo, stacks: dict[str, Stack]) -> None:
    update_policy(actor=demo.manager, takes_applications=True)
    python, go = stacks["Python"], stacks["Go"]
    experts.invite_expert(actor=demo.manager, email="pia@example.com", name="Pia Walnut", stacks=[go])
    _apply(demo, "Jun Sequoia", 7, [python, stacks["Rust"]])
    _apply(demo, "Elif Myrtle", 4, [go], declared_conflicts="I hold shares in Example Labs.")
    examinee = _apply(demo, "Robin Olive", 6, [python, go], "applicant@example.com")
    demo.sign_ins["Applicant"] = demo.move(examinee, Status.EXAM, "Your profile fits.").user.email
    demo.move(_apply(demo, "Hugo Acacia", 12, [go]), Status.NDA, "We know your work, so the exam is waived.")
    rejected = demo.move(_apply(demo, "Wren Laurel", 0, [python]), Status.REJECTED, "We ask for a year of experience.")
    appeals.appeal_status(actor=rejected.user, reason="I left out three years of open-source work.")
    demo.admit("Zara Cypress", {}, stacks=[python, go], years_of_experience=6)  # the policy proposes her first tiers


def _add_reserve(demo: Demo, stacks: dict[str, Stack]) -> None:
    ines, bao, oskar, _ = (
        demo.move(
            demo.admit(name, {stacks[s]: n for s, n in tiers.items()}, years_of_experience=years, hours_a_week=hours),
            Status.ACTIVE,
        )
        for name, years, hours, tiers in RESERVE
    )
    soon = timezone.now() + timedelta(days=12)
    profiles.update_own_profile(actor=oskar.user, away_until=soon.date())
    trial = "For a trial period."
    experts.set_tier(
        actor=demo.manager, expert_id=ines.pk, stack=stacks["Rust"], level=5, reason=trial, expires_at=soon
    )
    proposals.review_tiers([ines.pk])
    tier = bao.tiers.get(stack=stacks["Go"])
    appeals.appeal_tier(actor=bao.user, tier_id=tier.pk, reason="I have written Go every day for five years.")


def add_people(demo: Demo) -> None:
    report_track_records()
    stacks = {stack.name: stack for stack in Stack.objects.all()}
    _add_reserve(demo, stacks)
    _add_applicants(demo, stacks)
    line = demo.experts[CLICKER].earnings.filter(amount__gt=0, correction=None).earliest("pk")
    ledger.reverse_earning(actor=demo.manager, earning_id=line.pk, reason="The reasons were not about this trace.")
