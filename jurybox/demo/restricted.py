"""A restricted project. Its people are its own, so that the main sign-ins need a password alone."""

from dataclasses import replace

from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret

from compliance import accounts, projects
from compliance.models import Role, Sensitivity, User
from experts.models import Expert
from experts.services import profiles
from jurybox.access.offboarding import offboard
from jurybox.demo import line
from jurybox.demo.scenarios import all_scenarios
from jurybox.demo.simulation import strength
from jurybox.demo.world import Demo
from tasks.models import Study
from tasks.services import arms, claims, studies

PRINTED_CODES = 3


def _enrol(demo: Demo, user: User, label: str = "") -> None:
    key = generate_totp_secret()
    TOTP.activate(user, key)
    codes = RecoveryCodes.activate(user).get_unused_codes()[:PRINTED_CODES]
    if label:
        demo.second_factors[label] = {"email": user.email, "key": key, "codes": codes}


def _expert(demo: Demo, name: str, clearance: Sensitivity) -> Expert:
    expert = demo.add_expert(name, 5, 10)
    return profiles.update_expert(actor=demo.manager, expert_id=expert.pk, clearance=clearance)


def add_project(demo: Demo) -> None:
    invited = demo.accept(accounts.invite(actor=demo.manager, email="harper@example.com", name="Harper Holly"))
    manager = accounts.administer_account(actor=demo.manager, user_id=invited.pk, is_active=True, is_manager=True)
    _enrol(demo, manager, "Manager")
    client = projects.create_client(actor=manager, name="Example Frontier")
    project = projects.create_project(
        actor=manager, client_id=client.pk, name="Unreleased model", sensitivity=Sensitivity.RESTRICTED
    )
    vault = replace(demo, manager=manager, project=project, scenarios=all_scenarios(), experts={}, sign_ins={})
    vault.add_member("Client", "Jules Poplar", "jules@example.com", Role.CLIENT)  # held back: no second factor

    reviewer = _expert(vault, "Zuri Cypress", Sensitivity.RESTRICTED)
    leaver = _expert(vault, "Pax Sorrel", Sensitivity.RESTRICTED)
    uncleared = _expert(vault, "Odile Fir", Sensitivity.CONFIDENTIAL)
    _enrol(demo, reviewer.user, "Expert")
    _enrol(demo, leaver.user)
    _enrol(demo, uncleared.user)
    settings = {"mode": Study.Mode.SINGLE, "reviewers": 1, "max_share_percent": 100}
    study = line.add_study(vault, [reviewer, leaver], name="Before launch", question="Is it ready?", **settings)
    studies.add_to_pool(actor=manager, study_id=study.pk, expert_ids=[uncleared.pk])
    arm = line.add_arm(vault, "Lantern", "1")
    round = line.open_round(vault, study, [arm], 2)
    line.import_task(vault, round, {arm: strength(3)})
    line.import_task(vault, round, {})
    if seat := claims.claim_seat(actor=leaver.user, round_id=round.pk, role="owner"):
        arms.reveal_arms(actor=leaver.user, assignment_id=seat.pk)
    offboard(actor=manager, user_id=leaver.user_id)
