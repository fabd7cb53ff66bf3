from tasks.models.imports import TaskImport
from tasks.models.seats import Assignment, Lane, Seat, SeatRole, SkipReason, Workload
from tasks.models.studies import Arm, Category, PoolMember, Round, RoundArm, RoundTarget, Study
from tasks.models.work import Run, Task

__all__ = [
    "Arm",
    "Assignment",
    "Category",
    "Lane",
    "PoolMember",
    "Round",
    "RoundArm",
    "RoundTarget",
    "Run",
    "Seat",
    "SeatRole",
    "SkipReason",
    "Study",
    "Task",
    "TaskImport",
    "Workload",
]
