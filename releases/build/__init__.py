"""Turns a round in the database into an archive."""
