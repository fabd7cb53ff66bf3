from celery import Celery, signals

app = Celery("jurybox")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@signals.setup_logging.connect
def keep_our_logging(**_: object) -> None:
    """With a receiver here, Celery leaves logging alone. Its own format prints errors' messages."""
