"""Every write to arms, studies, rounds, tasks, runs and seats."""
