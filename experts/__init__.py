"""Admission, tiers, availability and earnings."""
