"""Retention, purging a secret, and an expert's export and erasure. All four work from the table in `inventory`."""
