from django.conf import settings

from core.validation import refuse_field
from scoring.models import Judgment
from tasks.access import names_to_mask
from tasks.services.intake import storable
from traces.blinding import blind_text


def clean_note(field: str, text: str, *, missing: str = "") -> str:
    """Typed text as it is stored. `missing` is the refusal for an empty one, where text is required."""
    if missing and not text.strip():
        raise refuse_field(field, missing)
    if len(text) > settings.MAX_REASON_CHARACTERS:
        raise refuse_field(field, f"The {field} holds at most {settings.MAX_REASON_CHARACTERS:,} characters.")
    return storable(text.strip())


def note_for_expert(judgment: Judgment, field: str, text: str, *, missing: str = "") -> str:
    """A manager's words to the judgment's expert, without the names of arms and owners."""
    return blind_text(clean_note(field, text, missing=missing), names=names_to_mask(judgment.task))
