"""The default classifier, which needs no download."""

import re
from collections.abc import Sequence

from analytics.reactions.labels import Classifier, Label, Prediction
from analytics.reactions.text import typed_words

_CUES = {
    Label.CORRECTION: r"^no\b.{8}|^not that|\binstead\b|\brevert\b|\bi (said|meant|asked)\b|不是.*是|不要|改回|应该",
    Label.COMPLAINT: r"\b(still|wrong|broken|same error|fails?|(doesnt|didnt|not) work)|还是|不对|不行|报错|没有?生效",
    Label.PRAISE: r"\b(great|perfect|nice|awesome|excellent|works|fixed it|looks good|lgtm)\b|很好|不错|完美|可以了",
    Label.ACKNOWLEDGEMENT: r"^(ok|okay|yes|sure|fine|go ahead|continue|thanks)\b.{0,20}$|^(好|继续|可以).{0,5}$",
}


class OfflineClassifier:
    version = "offline-0"

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        return [
            Prediction(next((label for label, cue in _CUES.items() if re.search(cue, words)), Label.NEUTRAL), 0.5)
            for words in map(typed_words, texts)
        ]


def default_classifier() -> Classifier:
    return OfflineClassifier()
