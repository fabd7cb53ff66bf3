from django.conf import settings

from core.validation import refuse_field
from tasks.services.intake import storable


def clean_note(field: str, text: str, *, missing: str = "") -> str:
    """Typed text as it is stored. `missing` is the refusal for an empty one, where text is required."""
    if missing and not text.strip():
        raise refuse_field(field, missing)
    if len(text) > settings.MAX_REASON_CHARACTERS:
        raise refuse_field(field, f"The {field} holds at most {settings.MAX_REASON_CHARACTERS:,} characters.")
    return storable(text.strip())
