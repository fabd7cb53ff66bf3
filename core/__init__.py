"""Plumbing with no domain in it."""
