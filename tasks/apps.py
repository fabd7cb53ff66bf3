from django.apps import AppConfig


class TasksConfig(AppConfig):
    name = "tasks"
    verbose_name = "Studies and tasks"

    def ready(self) -> None:
        from tasks import trace_context  # noqa: F401 (it registers itself)
