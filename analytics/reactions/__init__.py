"""What a developer's messages say about the agent's work, in English and Chinese.

Nothing here needs Django. `analytics.classifiers.classifier_for(project)` gives the classifier that a project uses.
"""

from analytics.reactions.categories import Category, categorise
from analytics.reactions.labels import Classifier, Label, Prediction
from analytics.reactions.linear import default_classifier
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
