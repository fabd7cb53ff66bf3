import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from analytics.classifiers import classifier_for
from analytics.reactions import Label, Prediction, default_classifier, encoder, linear
from analytics.reactions.endpoint import EndpointClassifier
from compliance.outside_model import allow_outside_model
from core.chat import configured_client
from core.errors import RuleError
from tests.chat_model import chat_model
from tests.factories import make_manager, make_project, manager_of


@pytest.fixture
def net(monkeypatch, settings):
    """A model whose label for each message is that message's first word."""
    with chat_model(monkeypatch, settings) as net:
        net.reply = lambda sent: json.dumps(
            {key: {"label": text.split()[0], "confidence": 0.9} for key, text in reversed(json.loads(sent).items())}
        )
        yield net


def predict(*texts):
    return EndpointClassifier(configured_client()).predict(texts)


def test_messages_go_in_batches_and_each_only_once(net):
    texts = [f"{label} {number}" for number in range(5) for label in Label]

    found = predict(*texts, *texts, " ")

    assert found == [Prediction(label, 0.9) for label in Label] * 10 + [Prediction(Label.NEUTRAL, 1)]
    assert len(net.requests) == 2


def test_code_blocks_are_not_sent(net):
    predict("complaint\n```\nKeyError: private_name\n```")

    assert b"private_name" not in net.requests[0].body and b"[pasted error]" in net.requests[0].body


def test_a_message_that_the_model_skips_is_asked_about_alone(net):
    replies = ['{"1": "Praise"}', '{"1": {"label": "acknowledgment", "confidence": "high"}}']
    net.reply = lambda sent: replies.pop(0)

    assert predict("a", "b") == [Prediction(Label.PRAISE, 0.5), Prediction(Label.ACKNOWLEDGEMENT, 0.5)]


def test_no_label_is_made_up(net):
    with pytest.raises(RuleError, match="none of the five labels"):
        predict("angry words")


def test_a_project_gets_the_local_backend_until_its_manager_allows_the_model(db, net, settings):
    project = make_project(make_manager())
    assert classifier_for(project) is default_classifier()

    settings.REACTION_BACKEND = "encoder"
    assert classifier_for(project).version.startswith("encoder-")

    allow_outside_model(actor=manager_of(project), project_id=project.pk, allowed=True)
    assert classifier_for(project).version.startswith("endpoint-test-model-")
    assert net.requests == []


def test_the_encoders_weights_are_for_todays_features():
    meaning = {f"meaning {place}" for place in range(encoder.DIMENSIONS)}

    assert linear.read_weights("encoder").keys() == linear.read_weights("offline").keys() | meaning


def test_the_encoder_says_what_it_lacks(monkeypatch, tmp_path):
    with pytest.raises(RuleError, match="no folder"):
        encoder.encoder_classifier(str(tmp_path / "missing")).predict(["ok"])

    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(RuleError, match="pip install"):
        encoder.encoder_classifier(str(tmp_path)).predict(["ok"])

    other = SimpleNamespace(encode=lambda *texts, **options: np.zeros(encoder.DIMENSIONS))
    monkeypatch.setitem(
        sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=lambda *a, **k: other)
    )
    with pytest.raises(RuleError, match="another model"):
        encoder.encoder_classifier(str(tmp_path)).predict(["ok"])
