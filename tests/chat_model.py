"""A stand-in for the operator's chat endpoint, on loopback."""

import json
from contextlib import contextmanager

from tests.receiver import receiving


def http_answer(body, status=200):
    return b"HTTP/1.1 %d Status\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)


@contextmanager
def chat_model(monkeypatch, settings):
    """`reply(message)` gives the model's words. `statuses` come first, and `requests` holds what was sent."""
    with receiving(monkeypatch, settings) as net:

        def answer(line):
            if net.statuses:
                return line.write(http_answer(b'{"error": "bad key test-key"}', net.statuses.pop(0)))
            reply = net.reply(json.loads(net.requests[-1].body)["messages"][-1]["content"])
            line.write(http_answer(json.dumps({"choices": [{"message": {"content": reply}}]}).encode()))

        net.answer, net.reply = answer, lambda message: "Hello"
        settings.OUTSIDE_MODEL = {"url": net.url.replace("/hook", "/v1"), "name": "test-model", "key": "test-key"}
        monkeypatch.setattr("core.chat.sleep", lambda seconds: None)
        yield net
