"""Adds what a local multilingual sentence encoder makes of a message to the features of its wording."""

import math
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from analytics.reactions.features import Features
from analytics.reactions.labels import Classifier
from analytics.reactions.linear import LinearClassifier, wording_features
from analytics.reactions.text import read_message
from core.errors import RuleError

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DIMENSIONS = 384
# The length given to the sentence's vector, against 1 for each cue.
MEANING_WEIGHT = 3.0
# The weights suit one model only. Another of the same size would give wrong labels and no error.
PROBE, PROBE_START = "still broken", (-0.013, -0.0844, 0.1124, 0.0193, 0.0391, -0.0456)


class Encoder:
    """Loads the model on first use, so that a page can name the classifier's version without it."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._model: Any = None
        self._lock = threading.Lock()  # the tokenizer cannot be shared between threads

    def features(self, texts: Sequence[str]) -> list[Features]:
        with self._lock:
            self._model = self._model or self._load()
            words = [read_message(text).words for text in texts]
            vectors = self._model.encode(words, normalize_embeddings=True, show_progress_bar=False)
        names = [f"meaning {place}" for place in range(DIMENSIONS)]
        return [
            row | dict(zip(names, vector, strict=True))
            for row, vector in zip(wording_features(texts), (MEANING_WEIGHT * vectors).tolist(), strict=True)
        ]

    def _load(self) -> Any:
        advice = f"Set JURYBOX_REACTION_ENCODER to a folder that holds {MODEL}."
        if self._source != MODEL and not Path(self._source).is_dir():
            raise RuleError(f"There is no folder {self._source!r}. {advice}")
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise RuleError('The encoder is an extra. Install it with: pip install ".[encoder]"') from None
        try:
            model = SentenceTransformer(self._source, device="cpu")
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise RuleError(f"The encoder cannot be loaded from {self._source!r}. {advice} ({cause})") from None
        start = model.encode(PROBE, normalize_embeddings=True, show_progress_bar=False)[: len(PROBE_START)]
        if math.dist(start, PROBE_START) > 0.01:
            raise RuleError(f"{self._source!r} holds another model. {advice}")
        return model


@cache
def encoder_classifier(folder: str = "") -> Classifier:
    """Without a folder, the model is fetched from the Hugging Face hub once, and cached."""
    return LinearClassifier("encoder", Encoder(folder or MODEL).features)
