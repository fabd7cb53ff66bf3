import pytest

from analytics.reactions import Label, Prediction
from core.errors import RuleError
from tests.factories import make_arm


class Scripted:
    """Labels a text that is a label's name as that, and any other as neutral. It notes what it was asked."""

    def __init__(self):
        self.version, self.asked, self.fails_after = "scripted-1", [], None

    def predict(self, texts):
        if self.fails_after is not None and len(self.asked) >= self.fails_after:
            raise self.failure
        self.asked += texts
        return [Prediction(Label(text) if text in set(Label) else Label.NEUTRAL, 0.9) for text in texts]

    failure = RuleError("The model does not answer.")


@pytest.fixture(autouse=True)
def classifier(monkeypatch):
    scripted = Scripted()
    for module in ("intake", "labels", "runs"):
        monkeypatch.setattr(f"analytics.logs.{module}.classifier_for", lambda project: scripted)
    return scripted


@pytest.fixture
def arms(project):
    return [make_arm(project, name="Ash", model="ash-1"), make_arm(project, name="Beech", model="beech-1")]
