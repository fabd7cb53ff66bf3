from compliance.models import Webhook
from scoring.models import RatingImport
from tasks.models import TaskImport
from tests.routes.entries import MANAGERS, MARKER, SIGNED_IN, Route

MANAGER, STAFF, READERS = {"manager"}, {"manager", "auditor"}, {"manager", "auditor", "client"}


def build(world):
    world.rating_import = RatingImport.objects.create(
        project=world.project, started_by=world.users["manager"], stack=world.task.stack, difficulty=1
    )
    world.webhook = Webhook.objects.create(
        project=world.project, owner=world.users["client"], url=f"https://{MARKER}.invalid/", events=[]
    )
    world.delivery = world.webhook.deliveries.create(event="release.published", subject="1")
    world.api_import = TaskImport.objects.create(
        project=world.project, round=world.round, started_by=world.users["manager"]
    )


def of_round(world):
    return [world.round.pk]


def of_task(world):
    return [world.task.pk]


ROUTES = {
    "import_ratings": Route(MANAGERS),
    "rating_import": Route(MANAGER, lambda w: [w.rating_import.pk]),
    "webhooks": Route({"manager", "client", "other_manager", "other_client"}),
    "webhook": Route({"manager", "client"}, lambda w: [w.webhook.pk]),
    "webhook_send_again": Route({"manager", "client"}, lambda w: [w.webhook.pk, w.delivery.pk], "post"),
    "api_clients": Route(SIGNED_IN),
    "api_projects": Route(SIGNED_IN),
    "api_project": Route(READERS, lambda w: [w.project.pk]),
    "api_experts": Route(MANAGERS),
    "api_arms": Route(SIGNED_IN),
    "api_arm": Route(STAFF, lambda w: [w.round.pinned_arms.first().arm_id]),
    "api_studies": Route(SIGNED_IN),
    "api_study": Route(READERS, lambda w: [w.round.study_id]),
    "api_pool": Route(STAFF, lambda w: [w.round.study_id]),
    "api_pool_place": Route(MANAGER, lambda w: [w.round.study_id, w.colleague.pk], "delete"),
    "api_rounds": Route(SIGNED_IN),
    "api_round": Route(READERS, of_round),
    "api_open_round": Route(MANAGER, of_round, "post"),
    "api_close_round": Route(MANAGER, of_round, "post"),
    "api_reopen_round": Route(MANAGER, of_round, "post"),
    "api_gate": Route(STAFF, of_round),
    "api_waivers": Route(MANAGER, of_round, "post"),
    "api_side": Route({"expert"}, lambda w: [w.review.pk, "A"]),
    "api_steps": Route({"expert"}, lambda w: [w.review.pk, "A"]),
    "api_tasks": Route(STAFF, of_round),
    "api_task": Route(STAFF, of_task),
    "api_grade_task": Route(MANAGER, of_task, "post"),
    "api_drop_task": Route(MANAGER, of_task, "post"),
    "api_imports": Route(MANAGER, of_round, "post"),
    "api_import": Route(MANAGER, lambda w: [w.api_import.pk]),
    "api_confirm_import": Route(MANAGER, lambda w: [w.api_import.pk], "post"),
    "api_open_rounds": Route(SIGNED_IN),
    "api_proposals": Route({"expert", "colleague"}, of_round, "post"),
    "api_assignments": Route(SIGNED_IN),
    "api_assignment": Route({"expert"}, lambda w: [w.review.pk]),
    "api_assignment_arms": Route({"expert"}, lambda w: [w.ownership.pk]),
}
