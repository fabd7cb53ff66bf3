"""Which classifier labels a project's reactions."""

from analytics.reactions import Classifier, default_classifier
from compliance.models import Project


def classifier_for(project: Project) -> Classifier:
    return default_classifier()
