"""The demo's people, client and project. Every name is made up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random
from typing import Any
from uuid import UUID

from django.contrib.auth.hashers import PBKDF2PasswordHasher

from compliance import accounts, projects
from compliance.models import Invitation, Project, Role, User
from experts import ledger
from experts import services as experts
from experts.models import LEVELS, Expert, Stack, Work
from experts.services import admission, profiles
from jurybox.demo.scenarios import SCENARIOS, Scenario, all_scenarios
from jurybox.demo.simulation import Habit, Rater
from jurybox.demo.stories import Story

# Name, tier and years of experience.
HONEST = [
    ("Rowan Alder", 5, 14),
    ("Mei Larch", 5, 12),
    ("Idris Birch", 4, 9),
    ("Noor Hazel", 4, 8),
    ("Tomas Cedar", 4, 7),
    ("Yuna Maple", 3, 6),
    ("Kofi Aspen", 3, 5),
    ("Lena Spruce", 3, 4),
    ("Ravi Linden", 3, 3),
]
HARSH, CLICKER, ALWAYS_FIVE, VISITOR = "Greta Thorn", "Dario Reed", "Sunny Willow", "Sam Juniper"
ODD_RATERS = {HARSH: Rater(-0.8), CLICKER: Rater(habit=Habit.RANDOM), ALWAYS_FIVE: Rater(habit=Habit.ALWAYS_FIVE)}
SIMULATED = "Simulated for the demo."
PAY_AT_DIFFICULTY_1 = {Work.RUN: 8, Work.OWNER: 10, Work.REVIEWER: 12, Work.ADJUDICATOR: 16}


class QuickHasher(PBKDF2PasswordHasher):
    """The demo's password is long and random, so it needs no stretching. The first sign-in rehashes it anyway."""

    iterations = 1000


@dataclass
class Demo:
    chance: Random
    password: str
    manager: User
    project: Project
    scenarios: list[Scenario]  # those not yet used
    stacks: dict[str, Stack] = field(default_factory=dict)
    experts: dict[str, Expert] = field(default_factory=dict)  # by name
    raters: dict[int, Rater] = field(default_factory=dict)  # by expert id; the visitor has none
    stories: dict[UUID, Story] = field(default_factory=dict)  # by trace id
    sign_ins: dict[str, str] = field(default_factory=dict)  # e-mail address by role
    second_factors: dict[str, dict[str, Any]] = field(default_factory=dict)  # the restricted project's sign-ins

    @property
    def visitor(self) -> Expert:
        """The expert whom the person trying the demo plays."""
        return self.experts[VISITOR]

    def named(self, *names: str) -> list[Expert]:
        return [self.experts[name] for name in names]

    @property
    def honest(self) -> list[Expert]:
        return self.named(*(name for name, _, _ in HONEST), HARSH)

    def accept(self, user: User) -> User:
        """Take up the user's invitation with the demo's password."""
        token = accounts.invitation_path(Invitation.objects.get(user=user)).rstrip("/").rpartition("/")[2]
        return accounts.accept_invitation(token=token, name=user.name, password=self.password)

    def add_member(self, label: str, name: str, email: str, role: Role, project: Project | None = None) -> None:
        project_id = (project or self.project).pk
        grant = accounts.invite_to_project(actor=self.manager, project_id=project_id, email=email, name=name, role=role)
        self.sign_ins[label] = self.accept(grant.user).email

    def admit(self, name: str, tiers: Mapping[Stack, int], email: str = "", **profile: Any) -> Expert:
        """Invite someone past the exam. They fill in their profile and sign the NDA, which starts their probation."""
        expert = experts.invite_expert(
            actor=self.manager, email=email or address_of(name), name=name, status=Expert.Status.NDA
        )
        user = self.accept(expert.user)
        profile.setdefault("languages", "English")
        profile.setdefault("background", SIMULATED)
        profiles.update_own_profile(actor=user, **profile)
        for stack, level in tiers.items():
            experts.set_tier(actor=self.manager, expert_id=expert.pk, stack=stack, level=level, reason=SIMULATED)
        admission.sign_admission_nda(actor=user, version=1, signed_name=name)
        return expert

    def move(self, expert: Expert, status: Expert.Status, reason: str = SIMULATED) -> Expert:
        return experts.move_expert(actor=self.manager, expert_id=expert.pk, status=status, reason=reason)

    def add_expert(self, name: str, tier: int, years: int, email: str = "") -> Expert:
        expert = self.admit(name, dict.fromkeys(self.stacks.values(), tier), email, years_of_experience=years)
        self.experts[name] = self.move(expert, Expert.Status.ACTIVE)
        return self.experts[name]


def address_of(name: str) -> str:
    return f"{name.split()[0].lower()}@example.com"


def start_project(manager: User, client: str, name: str) -> Project:
    client_id = projects.create_client(actor=manager, name=client).pk
    return projects.create_project(actor=manager, client_id=client_id, name=name)


def honest_rater(chance: Random) -> Rater:
    return Rater(chance.gauss(0, 0.12))


def make_world(seed: int, password: str) -> Demo:
    chance, scenarios = Random(seed), all_scenarios()
    chance.shuffle(scenarios)
    token = (accounts.first_account_path() or "").rstrip("/").rpartition("/")[2]
    manager = accounts.create_first_account(
        token=token, email="manager@example.com", name="Morgan Ash", password=password
    )
    demo = Demo(chance, password, manager, start_project(manager, "Example Labs", "Coding agent"), scenarios)
    admission.save_stack(actor=manager, stack=Stack.objects.get(name__endswith="TypeScript"), name="TypeScript")
    rates: ledger.Rates = {
        (work, n): Decimal(pay * (3 + n)) / 4 for work, pay in PAY_AT_DIFFICULTY_1.items() for n in LEVELS
    }
    ledger.set_rates(actor=manager, rates=rates)
    demo.stacks = {s.stack: Stack.objects.get_or_create(name=s.stack)[0] for s in SCENARIOS}
    demo.sign_ins["Manager"] = manager.email
    demo.sign_ins["Expert"] = demo.add_expert(VISITOR, 5, 11, "expert@example.com").user.email
    demo.add_member("Client", "Casey Elm", "client@example.com", Role.CLIENT)
    demo.add_member("Auditor", "Alex Yew", "auditor@example.com", Role.AUDITOR)

    for name, tier, years in HONEST:
        demo.raters[demo.add_expert(name, tier, years).pk] = honest_rater(chance)
    for name, rater in ODD_RATERS.items():
        demo.raters[demo.add_expert(name, 3, 6).pk] = rater
    return demo
