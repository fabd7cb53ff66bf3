"""Rubrics, judgments and the workbench."""
