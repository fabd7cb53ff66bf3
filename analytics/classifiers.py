"""Chooses what labels reactions."""

from django.conf import settings

from analytics.reactions import Classifier, default_classifier
from analytics.reactions.encoder import encoder_classifier
from analytics.reactions.endpoint import EndpointClassifier
from compliance.models import Project
from compliance.outside_model import model_client_for


def classifier_for(project: Project) -> Classifier:
    """The outside model where a manager allows it, and otherwise the operator's choice of local backend."""
    if client := model_client_for(project):
        return EndpointClassifier(client)
    if settings.REACTION_BACKEND == "encoder":
        return encoder_classifier(settings.REACTION_ENCODER)
    return default_classifier()
