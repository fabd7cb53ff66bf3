"""Trace readers, storage, redaction, blinding and the viewer."""
