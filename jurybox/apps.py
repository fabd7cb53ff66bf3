from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class JuryboxConfig(AppConfig):
    name = "jurybox"

    def ready(self) -> None:
        import jurybox.celery
        import jurybox.safety  # noqa: F401
        from jurybox.privacy.inventory import open_for_blanking

        open_for_blanking()

        # Jobs, subscribers and providers register as their modules load.
        autodiscover_modules("jobs")
