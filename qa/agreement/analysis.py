from dataclasses import dataclass
from typing import Any

from qa.agreement import crossvalidation
from qa.agreement.figures import agreement_on, most_disputed, questions_of
from qa.agreement.raters import RaterResult, adjusted, label_model, rater_results
from qa.agreement.ratings import read_ratings
from tasks.models import Round

DISPUTED_TASKS = 10


@dataclass(frozen=True)
class Analysis:
    figures: dict[str, Any]  # names no expert
    raters: list[RaterResult]
    disputed: list[dict[str, Any]]
    tasks_by_judgments: dict[int, int]  # how many tasks have one independent judgment, two, and so on


def analyse(round: Round, seed: int) -> Analysis:
    ratings = read_ratings(round)
    agreement, accuracies = [], {}
    for question in questions_of(ratings):
        summary, accuracies[question.key] = label_model(question)
        agreement.append(agreement_on(question, seed) | {"dawid_skene": summary})
    raters, pool = rater_results(ratings.run_means, ratings.judgments.expert.value_counts(), accuracies)
    figures = {
        "agreement": agreement,
        "raters": pool,
        "generosity": crossvalidation.generosity(ratings),
        "splits": crossvalidation.splits(ratings, seed),
        "arm_means": crossvalidation.arm_means(ratings, adjusted(ratings.run_means, raters)),
    }
    sizes = ratings.judgments.task.value_counts().value_counts()
    return Analysis(figures, raters, most_disputed(ratings, DISPUTED_TASKS), sizes.sort_index().to_dict())
