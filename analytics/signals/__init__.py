"""Behaviour signals of one trace, as docs/signals.md defines them. No Django."""
