"""A retention rule, and an auditor who opens enough traces to raise a flag."""

from django.conf import settings
from django.db import transaction

from compliance import read_flags
from compliance.models import User
from jurybox.demo.world import Demo
from jurybox.privacy import retention
from traces.viewer import TraceView


@transaction.atomic
def keep_records(demo: Demo) -> None:
    retention.set_rule(actor=demo.manager, project_id=demo.project.pk, days=730)
    auditor = User.objects.get(email=demo.sign_ins["Auditor"])
    for trace in demo.project.traces.only("project").order_by("created_at")[: settings.READS_BEFORE_FLAG + 30]:
        TraceView(trace, reader=auditor, url="", blind=False).record_read()
    read_flags.raise_flags()
