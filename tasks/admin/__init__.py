from tasks.admin import arms, assignments, rounds, studies, tasks  # noqa: F401
