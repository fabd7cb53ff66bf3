from typing import IO

from django.core.files import File
from django.db import transaction

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field
from harness.benchmarks.access import access_benchmark
from harness.benchmarks.exporting import Exported, writing_export
from harness.models import Benchmark, BenchmarkExport, BenchmarkTask
from harness.queue import sandbox_job
from harness.sandbox import trees
from traces.formats.storable import storable_text


@transaction.atomic
def request_export(*, actor: User, benchmark_id: int, format: str) -> BenchmarkExport:
    """A frozen benchmark never changes, so each format is built once."""
    benchmark = access_benchmark(actor, benchmark_id, lock=True)
    if format not in BenchmarkExport.Format.values:
        raise refuse_field("format", f"Choose {' or '.join(BenchmarkExport.Format.values)}.")
    if benchmark.status != Benchmark.Status.FROZEN:
        raise RuleError("Only a frozen benchmark can be exported.")
    export, is_new = benchmark.exports.get_or_create(format=format)
    if is_new or export.error or (export.file and not export.file.storage.exists(export.file.name or "")):
        export.error = export.file = ""
        export.save()
        audit.record("benchmark.export_requested", actor=actor, target=benchmark, format=format)
        enqueue(build_export, export_id=export.pk)
    return export


@sandbox_job
def build_export(export_id: int) -> None:
    unbuilt = BenchmarkExport.objects.filter(pk=export_id, file="")
    if not (export := unbuilt.select_related("benchmark").first()):
        return
    benchmark = export.benchmark
    entries = benchmark.entries.filter(status=BenchmarkTask.Status.KEPT).select_related("task__candidate__repository")
    with trees.scratch() as folder:
        try:
            with writing_export(folder / "export.zip", export.format, str(export)) as add:
                for task in (entry.task for entry in entries.order_by("pk").iterator(20)):
                    repository = str(task.candidate.repository or "snapshot")
                    with task.opened() as spec:
                        add(Exported(spec, task.candidate_id, repository, benchmark.number, task.created_at))
        except (RuleError, OSError) as fault:
            unbuilt.update(error=storable_text(str(fault)))
            return
        with (folder / "export.zip").open("rb") as file:
            unbuilt.update(file=export.file.storage.save(f"benchmarks/{benchmark.pk}/{export}.zip", File(file)))


def open_export(*, actor: User, benchmark_id: int, format: str) -> tuple[IO[bytes], str]:
    """The file and its name. It holds the answers, so only a manager gets it."""
    benchmark = access_benchmark(actor, benchmark_id)
    export = benchmark.exports.filter(format=format).exclude(file="").first()
    if not export or not export.file.storage.exists(export.file.name or ""):
        raise RuleError("This export is not ready. Ask for it, and wait until it is built.", code="conflict")
    audit.record("benchmark.downloaded", actor=actor, target=benchmark, format=format)
    return export.file.open("rb"), f"{export}.zip"
