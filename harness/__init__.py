"""Curated tasks, benchmarks and staged workflows, all run in a sandbox."""
