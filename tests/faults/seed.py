"""Fills the installation that the environment names, and prints its tokens and ids as JSON."""

import json
import random
import string
import sys

from jurybox.cli.installation import migrate, start_django

EXPERTS = 16
TASKS = 50  # each with two seats


def working_round(project):
    from compliance.models import Scope
    from compliance.tokens import create_token
    from tests import factories

    def token(user):
        return create_token(actor=user, name="Test", scopes=Scope.values)

    round = factories.make_round(project)
    experts = [factories.make_expert(round) for _ in range(EXPERTS)]
    for _ in range(TASKS):
        factories.make_task(round)
    owner = factories.make_expert(round)
    return {
        "project": project.pk,
        "round": round.pk,
        "manager": token(factories.manager_of(project)),
        "experts": [token(expert.user) for expert in experts],
        "owner": token(owner.user),
        "owner_session": factories.browser_for(owner.user).cookies["sessionid"].value,
        "ownership": str(factories.propose(owner, round).assignments.get().pk),
    }


def round_to_release(project):
    """Its trace holds 3 MB of text that does not compress well."""
    from tasks.services import intake
    from tests import factories
    from tests.qa.rounds import pool, review
    from tests.releases.rounds import pass_gate, training_round

    round = training_round(project, "single")
    text = "".join(random.Random(0).choices(string.ascii_lowercase + " " * 5 + "\n", k=3_000_000))
    run = intake.FinishedRun(round.pinned_arms.get().arm, factories.make_trace(project, answer=text))
    values = {"prompt": "Explain it all.", "stack": factories.stack(), "difficulty": 2, "rights": "training"}
    task = intake.add_task(actor=factories.manager_of(project), round_id=round.pk, runs=[run], **values)
    for expert in pool(round, 2):
        review(task, expert)
    pass_gate(round)
    return {"round_to_release": round.pk}


def main():
    start_django(None)
    from django.conf import settings
    from django.db import connection, transaction

    from core.outbox import run_due_jobs
    from tests import factories

    migrate()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    with transaction.atomic():
        project = factories.make_project(factories.make_manager())
        facts = working_round(project) | (round_to_release(project) if settings.EMBEDDED else {})
        run_due_jobs()
    connection.close()
    json.dump(facts, sys.stdout)


if __name__ == "__main__":
    main()
