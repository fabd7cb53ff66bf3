"""From a prompt and a merged change to a task that tests can grade (the REAP method). Nothing here imports Django."""
