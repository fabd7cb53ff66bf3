from django.apps import AppConfig


class ComplianceConfig(AppConfig):
    name = "compliance"
    verbose_name = "Clients and access"

    def ready(self) -> None:
        import compliance.sign_in.adapters  # noqa: F401
