"""Shadow tests: how much help each agent needed on a team's own tasks, as docs/shadow-tests.md defines it."""
