from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class JuryboxConfig(AppConfig):
    name = "jurybox"

    def ready(self) -> None:
        import jurybox.celery
        import jurybox.safety  # noqa: F401

        # Jobs, subscribers and providers register as their modules load.
        autodiscover_modules("jobs")
