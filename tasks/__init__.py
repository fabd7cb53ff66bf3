"""Arms, studies, rounds, tasks, runs and routing."""
