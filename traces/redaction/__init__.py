"""Removes secrets and personal details from a trace before it is stored."""

from traces.redaction.findings import RemovalKind
from traces.redaction.redactor import Redacted, RedactedText, Removal, redact_text, redact_trace

__all__ = ["Redacted", "RedactedText", "Removal", "RemovalKind", "redact_text", "redact_trace"]
