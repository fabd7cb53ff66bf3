from core.models import Job
from tests.routes.entries import Row

ONLY_SUPERUSER = {"superuser"}
ROWS = {Job: Row(lambda w: w.job, sees=ONLY_SUPERUSER, lists=ONLY_SUPERUSER, changes=ONLY_SUPERUSER)}


def build(world):
    world.job = Job.objects.create(name="core.jobs.tidy_up", status=Job.Status.FAILED)
