from uuid import UUID

from django.http import FileResponse, HttpRequest

from compliance.access import acting_user
from tasks.services import snapshots


def for_expert(request: HttpRequest, assignment_id: UUID) -> FileResponse:
    file = snapshots.seated_snapshot(actor=acting_user(request), assignment_id=assignment_id)
    return FileResponse(file, as_attachment=True, filename="snapshot.zip")


def for_manager(request: HttpRequest, task_id: int) -> FileResponse:
    file = snapshots.managed_snapshot(actor=acting_user(request), task_id=task_id)
    return FileResponse(file, as_attachment=True, filename="snapshot.zip")
