"""What a developer's messages say about the agent's work, in English and Chinese.

Only `analytics.reactions.projects`, which gives a project's chosen classifier, needs Django.
"""

from analytics.reactions.categories import Category, categorise
from analytics.reactions.labels import Classifier, Label, Prediction
from analytics.reactions.offline import default_classifier
from analytics.reactions.wording import gives_up, is_nudge, verdict

__all__ = [
    "Category",
    "Classifier",
    "Label",
    "Prediction",
    "categorise",
    "default_classifier",
    "gives_up",
    "is_nudge",
    "verdict",
]
