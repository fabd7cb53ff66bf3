import json
import time
from dataclasses import replace

import pytest

from core import chat
from core.chat import ModelError, configured_client
from tests.chat_model import chat_model, http_answer


@pytest.fixture
def net(monkeypatch, settings):
    with chat_model(monkeypatch, settings) as net:
        yield net


def test_there_is_no_model_by_default():
    assert configured_client() is None


@pytest.mark.parametrize(("ending", "query"), [("", ""), ("/", ""), ("/chat/completions", ""), ("?v=1", "?v=1")])
def test_a_completion_is_asked_for_with_the_key(net, ending, query):
    client = configured_client()

    assert replace(client, url=client.url + ending).complete("Be brief.", "你好") == "Hello"

    [request] = net.requests
    assert (request.path, request.headers["Authorization"]) == (f"/v1/chat/completions{query}", "Bearer test-key")
    assert json.loads(request.body) == {
        "model": "test-model",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "你好"}],
    }
    assert "test-key" not in repr(client)


@pytest.mark.parametrize("reply", ['{"a": 1}', 'So {x}:\n```json\n{"a": 1}\n```', '<think>{"a": 2}</think>{"a": 1}'])
def test_json_is_found_in_the_reply(net, reply):
    net.reply = lambda message: reply

    assert configured_client().complete_json("", "") == {"a": 1}


@pytest.mark.parametrize("reply", ["I cannot.", '{"a": ', "[1]", None])
def test_a_reply_without_json_is_an_error(net, reply):
    net.reply = lambda message: reply

    with pytest.raises(ModelError):
        configured_client().complete_json("", "")


def test_a_busy_model_is_asked_three_times(net):
    net.statuses = [429, 503]
    assert configured_client().complete("", "") == "Hello"

    net.statuses = [429, 429, 429]
    with pytest.raises(ModelError, match="status 429"):
        configured_client().complete("", "")


def test_a_refusal_names_the_setting_and_not_the_key(net):
    net.statuses = [401]

    with pytest.raises(ModelError, match="JURYBOX_MODEL_KEY") as refusal:
        configured_client().complete("", "")
    assert len(net.requests) == 1
    assert "test-key" not in refusal.value.message


@pytest.mark.parametrize(("body", "cause"), [(b"<html>", "not a chat completion"), (b" " * 101, "larger than 100")])
def test_a_strange_answer_is_named(net, monkeypatch, body, cause):
    monkeypatch.setattr(chat, "MOST_ANSWER_BYTES", 100)
    net.answer = lambda line: line.write(http_answer(body))

    with pytest.raises(ModelError, match=cause):
        configured_client().complete("", "")


def test_a_silent_model_is_given_up_on(net):
    net.answer = lambda line: time.sleep(0.3)

    with pytest.raises(ModelError, match=r"within 0\.05 seconds"):
        replace(configured_client(), seconds=0.05).complete("", "")


def test_a_private_address_needs_the_operators_leave(net, settings):
    settings.OUTBOUND_NETWORKS = []

    with pytest.raises(ModelError, match="no public address"):
        configured_client().complete("", "")
    assert net.dialled == []
