from django.apps import apps
from django.db import models

from jurybox.privacy import inventory, retention

FREE = (
    models.CharField,
    models.TextField,
    models.JSONField,
    models.BinaryField,
    models.FileField,
    models.GenericIPAddressField,
)


def test_every_field_that_can_hold_text_is_declared_once():
    """A new field goes into `jurybox/privacy/inventory.py`: in TABLE, or in HARMLESS."""
    stored = [
        f"{model._meta.label}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.local_concrete_fields
        if isinstance(field, FREE) and not field.choices
    ]
    declared = [f"{entry.label}.{name}" for entry in inventory.TABLE for name in entry.declared]
    for listed in (inventory.IN_TRACES, inventory.IN_TRANSIT, inventory.HARMLESS):
        declared += [f"{label}.{name}" for label, names in listed.items() for name in names.split()]

    assert set(stored) ^ set(declared) == set()
    assert len(declared) == len(set(declared))


def test_every_path_leads_where_it_says(project):
    def end_of(model, path):
        for name in path.split("__"):
            model = model if name == "pk" else model._meta.get_field(name).related_model
        return model._meta.label

    aged = {units.model._meta.label for units in retention.past_their_time(project.pk, project.created_at)}
    for entry in inventory.TABLE:
        assert bool(entry.project) == bool(entry.content or entry.kept), entry.label
        assert bool(entry.goes_with) == bool(entry.content), entry.label
        assert bool(entry.person) == bool(entry.personal or entry.exported), entry.label
        assert not entry.project or end_of(entry.model, entry.project) == "compliance.Project"
        assert not entry.person or end_of(entry.model, entry.person) == "compliance.User"
        assert not entry.goes_with or end_of(entry.model, entry.goes_with[1]) == entry.goes_with[0] in aged
