from tasks.api import arms, assignments, imports, proposals, rounds, studies, tasks

urlpatterns = [
    pattern
    for subject in (arms, studies, rounds, tasks, imports, proposals, assignments)
    for pattern in subject.urlpatterns
]
