from tasks.api import arms, assignments, imports, proposals, rounds, runs, studies, tasks

urlpatterns = [
    pattern
    for subject in (arms, studies, rounds, tasks, imports, proposals, assignments, runs)
    for pattern in subject.urlpatterns
]
