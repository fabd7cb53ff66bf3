"""Turns a message into named features: cues in their context, short runs of words, and its shape."""

import math
import re
from itertools import pairwise

from analytics.reactions.cues import CUES, QUESTION, SUPPOSITION
from analytics.reactions.text import HAN, phrases, read_message

Features = dict[str, float]

# The words of one message share this much weight, against 1 for each cue, so a long message cannot outvote its cues.
WORDS_WEIGHT = 3.0
# A reaction comes first, and new requests follow it, so each sentence counts less than the one before.
FADING = 0.8
LENGTHS = (2, 5, 12, 30)

_ENGLISH = {name: phrases(english) for name, (english, _) in CUES.items()}
_MIXED = {name: phrases(*both) for name, both in CUES.items()}
_QUESTION, _SUPPOSITION = phrases(*QUESTION), phrases(*SUPPOSITION)
_SENTENCE_END = re.compile(r"\n|(?<=[.!?;]) |(?<=[!?;])(?=[\u4e00-\u9fff])")
_TOKEN = re.compile(r"[a-z]+|[^\sa-z\d]")

# The line between a correction and a complaint is whether a fault comes with a direction.
FAULTS = {"wrong", "same", "not_working", "not_seen", "fails", "ugly", "you_did", "why_you", "no", "not_this", "too"}
DIRECTIONS = {"instead", "undo", "forbid", "should", "should_not", "change", "i_meant"}


def sentences(words: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(words) if sentence]


def is_question(sentence: str) -> bool:
    return bool(_QUESTION.search(sentence))


def supposition_starts(sentence: str) -> int:
    """Where the sentence stops reporting and starts supposing, as in "retry if it fails"."""
    found = _SUPPOSITION.search(sentence)
    if not found:
        return len(sentence)
    return 0 if HAN.match(found[0]) else found.start()


def _cues(words: str) -> Features:
    found: Features = {}
    for place, sentence in enumerate(sentences(words)):
        patterns = _ENGLISH if sentence.isascii() else _MIXED
        asks, supposes = is_question(sentence), supposition_starts(sentence)
        weight = FADING**place
        found["asks" if asks else "states"] = 1
        for name, pattern in patterns.items():
            if match := pattern.search(sentence):
                if match.start() > supposes and name != "still":
                    found.setdefault(f"{name} supposed", weight)
                    continue
                found.setdefault(name, weight)
                found.setdefault(f"{name} {'asked' if asks else 'stated'}", 0.7 * weight)
                if place == 0 and match.start() < 12:
                    found[f"{name} first"] = 0.7
    if found.keys() & FAULTS and found.keys() & DIRECTIONS:
        found["fault and direction"] = 1
    return found


def features(message: str) -> Features:
    typed = read_message(message)
    tokens = _TOKEN.findall(typed.words)
    runs = dict.fromkeys([*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))])
    found = dict.fromkeys((f"={run}" for run in runs), WORDS_WEIGHT / math.sqrt(len(runs)))
    size = sum(0.6 if token >= "\u4e00" else token.isalpha() for token in tokens)
    found |= {f"at most {length} words": 0.5 for length in LENGTHS if 0 < size <= length}
    found["always"] = 1
    if typed.has_pasted_failure:
        found["pasted failure"] = 2
    return found | _cues(typed.words)
