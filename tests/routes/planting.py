"""Puts a marker in every text field of one project. It walks the models, so a new field is covered unasked."""

import re
from collections import deque

from django.apps import apps
from django.db import models

from compliance.models import Client, Project, User
from core import frozen
from traces import bundles
from traces.models import StepBundle

TAG = "<zq>"
SECRET = "zqsecret"  # and the field's number. A shorter word would turn up in random tokens
SHARED = "zqshared"  # in rows of the whole workforce, which any manager may read
_FOUND = re.compile(rf"{SECRET}(\d+)", re.I)

# Text that only our code writes, and reads back as a key. Shorter fields than this hold nothing else.
SHORTEST_TEXT = 50
CODES = {
    *("digest", "sha256", "fingerprint", "prompt_digest", "identity", "contents", "password", "time_zone", "email"),
    *("AuditEvent.action", "AuditEvent.target_type", "Delivery.event", "Webhook.events", "Token.scopes"),
    *("Assignment.side_order", "Dimension.key", "Alert.dimension", "Waiver.check_key", "StoredBoard.question"),
    *("MinedTrace.classifier_version", "SigningKey.public_pem", "Tombstone.target_type", "Purge.places"),
    "ExamEntry.marks",
}
PLUMBING = {"admin", "core", "auth", "contenttypes", "sessions", "guardian", "account", "mfa", "socialaccount"}


def text_fields(model):
    return [
        field
        for field in model._meta.concrete_fields
        if isinstance(field, models.CharField | models.TextField | models.JSONField)
        and not (field.choices or field.name.startswith("encrypted_"))
        and (field.max_length or SHORTEST_TEXT) >= SHORTEST_TEXT
        and not {field.name, f"{model.__name__}.{field.name}"} & CODES
    ]


def path_to_project(model):
    """The shortest lookup from a row to the project that owns it, or None."""
    if model is Client:
        return "projects"
    paths, seen = deque([(model, [])]), {User}
    while paths:
        current, path = paths.popleft()
        if current is Project:
            return "__".join(path) or "pk"
        for field in current._meta.concrete_fields:
            if field.is_relation and (not field.null or field.name == "project") and field.related_model not in seen:
                seen.add(field.related_model)
                paths.append((field.related_model, [*path, field.name]))
    return None


def _models():
    own = (model for model in apps.get_models() if model._meta.app_label not in PLUMBING and not model._meta.proxy)
    return [model for model in own if text_fields(model)]


def _names():
    return ["a trace's steps", *(f"{m._meta.label}.{field.name}" for m in _models() for field in text_fields(m))]


def fields_in(text):
    """The fields whose secret markers are in the text."""
    numbers = set(_FOUND.findall(text))
    names = _names() if numbers else []
    return {names[int(number)] for number in numbers}


def _marker(word, number):
    """A formula to a spreadsheet, and to a browser the end of an attribute and a tag."""
    return f"={word}{number}\"'>{TAG} "


def _in_json(value, marker, is_text=False):
    """JSON mixes words with keys of our own. Only the words have a space, or stand in a plain list."""
    if isinstance(value, dict):
        return {key: _in_json(item, marker) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_json(item, marker, is_text) for item in value]
    return marker + value if isinstance(value, str) and (is_text or " " in value) else value


def _plant_rows(rows, word, names):
    fields = text_fields(rows.model)
    markers = {field: _marker(word, names.index(f"{rows.model._meta.label}.{field.name}")) for field in fields}
    conditions = [each.condition for each in rows.model._meta.constraints if isinstance(each, models.CheckConstraint)]
    may_have_to_be_empty = {name for condition in conditions for name in condition.referenced_base_fields}
    for row in rows.values("pk", *(field.name for field in fields)):
        values = {
            field.name: _in_json(row[field.name], marker, is_text=True)
            if isinstance(field, models.JSONField)
            else (marker + (row[field.name] or ""))[: field.max_length]
            for field, marker in markers.items()
            if row[field.name] or field.name not in may_have_to_be_empty
        }
        rows.model._base_manager.filter(pk=row["pk"]).update(**values)


def _plant_steps(project):
    marker = _marker(SECRET, 0)
    for bundle in StepBundle.objects.filter(trace__project=project):
        steps = list(bundles.unpack(bundle.data))
        for step in steps:
            step.text = marker + (step.text or "")
            for name in ("name", "subject", "output") if step.tool else ():
                setattr(step.tool, name, marker + (getattr(step.tool, name) or ""))
        ((_, _, data),) = bundles.pack(steps)
        StepBundle.objects.filter(pk=bundle.pk).update(data=data)


def plant(project):
    """Return the models in which the project has no row to mark. The transaction's rollback restores the triggers."""
    frozen.drop_triggers(using="default")
    names, empty = _names(), []
    for model in _models():
        path, rows = path_to_project(model), model._base_manager.all()
        if path and not (rows := rows.filter(**{path: project.pk})):
            empty.append(model._meta.label)
        _plant_rows(rows, SECRET if path else SHARED, names)
    _plant_steps(project)
    return empty


def copies_outside(project):
    """The secret fields that turn up in a row which the project does not own."""
    found = {}
    for model in _models():
        path, rows = path_to_project(model), model._base_manager.all()
        outside = rows.exclude(**{path: project.pk}) if path else rows
        if fields := fields_in(repr([*outside.values_list(*(field.name for field in text_fields(model)))])):
            found[model._meta.label] = fields
    return found
