from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from core import frozen


class CoreConfig(AppConfig):
    name = "core"
    verbose_name = "System"

    def ready(self) -> None:
        pre_migrate.connect(frozen.drop_triggers, sender=self)
        post_migrate.connect(frozen.create_triggers, sender=self)
