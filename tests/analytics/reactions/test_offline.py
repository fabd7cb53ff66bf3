import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.reactions import Label, categorise, default_classifier, gives_up, is_nudge, linear, training, verdict
from analytics.reactions.text import read_message

# None of these is among the examples.
UNSEEN = {
    "correction": ["Not that file, change the parser", "dont touch the css, only the html", "不是改标题，是改副标题"],
    "complaint": ["Same error as before", "the upload stil doesnt work", "保存的時候還是會報錯"],
    "praise": ["That fixed it, nice", "lovely, works great now", "太好了，终于能用了"],
    "acknowledgement": ["Fine, carry on then", "yes, go ahead with that", "好的，继续吧"],
    "neutral": [
        "Now add a signup page",
        "what happens if the upload fails?",
        "帮我加一个注销按钮",
        "",
        "```\nx = 1\n```",
    ],
}


def labels(*texts):
    return [found.label for found in default_classifier().predict(texts)]


@pytest.mark.parametrize("label", Label)
def test_new_messages_get_their_label(label):
    assert labels(*UNSEEN[label]) == [label] * len(UNSEEN[label])
    assert {text for language in ("en", "zh") for text, _ in training.written(language)}.isdisjoint(UNSEEN[label])


def test_pasted_words_are_not_the_users():
    assert labels("add this text\n```\nno, that's wrong, still broken\n```\n> you broke it") == ["neutral"]


def test_a_pasted_error_is_a_complaint():
    assert labels("```\nZeroDivisionError: division by zero\n```") == ["complaint"]


def test_words_after_a_long_paste_are_read():
    assert read_message("```\n" + "line\n" * 5000 + "```\nIt’s STILL Ｂroken").words == "its still broken"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from('`\n"不好 no?')), max_size=4))
def test_any_text_gets_a_label_that_does_not_depend_on_its_neighbours(texts):
    found = default_classifier().predict(texts)

    assert found == [default_classifier().predict([text])[0] for text in texts]
    assert all(0.2 <= each.confidence <= 1 for each in found)
    for text in texts:
        assert not (gives_up(text) and is_nudge(text))
        assert verdict(text) in (True, False, None) and categorise(text)


def test_no_example_is_written_twice():
    texts = [text for language in ("en", "zh") for text, _ in training.written(language)]

    assert len(texts) == len(set(texts))


@pytest.mark.slow
def test_the_weights_are_those_of_the_examples():
    """After changing a cue or an example, run `python -m analytics.reactions.training`."""
    fitted, shipped = training.train(linear.wording_features), linear.read_weights("offline")

    assert list(fitted) == list(shipped)
    assert np.abs(np.array(list(fitted.values())) - list(shipped.values())).max() < 0.005
