"""Backups: the database, files and keys in one ZIP, which restores to either database and either storage."""
