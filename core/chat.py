"""A client for an OpenAI-compatible chat endpoint. For a project's data, get it from `compliance.outside_model`."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from time import sleep
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from core import outbound
from core.errors import RuleError

MOST_ANSWER_BYTES = 2_000_000
RETRY_WAITS = (2, 10)
BUSY = {429, 500, 502, 503, 504}
HINTS = {
    400: "Check JURYBOX_MODEL_NAME.",
    401: "Check JURYBOX_MODEL_KEY.",
    403: "Check JURYBOX_MODEL_KEY.",
    404: "Check JURYBOX_MODEL_URL and JURYBOX_MODEL_NAME.",
}


class ModelError(RuleError):
    """The model could not be reached, or its answer is of no use."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The outside model failed. {cause}", code="model_failed")


@dataclass(frozen=True)
class ChatClient:
    url: str
    name: str
    key: str = field(default="", repr=False)
    seconds: float = 120

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def complete(self, instructions: str, message: str) -> str:
        """The model's reply. No sampling option is sent, since some models refuse all but their defaults."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": message}]
        answer = self._send(json.dumps({"model": self.name, "messages": messages}).encode())
        # An error's body may quote the key or the text, so it is never passed on.
        if answer.status != 200:
            raise ModelError(f"It answered with status {answer.status}. {HINTS.get(answer.status, '')}".strip())
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if isinstance(reply := json.loads(answer.body)["choices"][0]["message"]["content"], str):
                return reply
        raise ModelError("Its answer is not a chat completion. Check JURYBOX_MODEL_URL.")

    def complete_json(self, instructions: str, message: str) -> dict[str, Any]:
        """The JSON object that the instructions ask for, without the reasoning or code fence around it."""
        reply = self.complete(instructions, message).rpartition("</think>")[2]
        with suppress(ValueError, RecursionError):
            if start := re.search(r'\{\s*"', reply):
                return json.JSONDecoder().raw_decode(reply, start.start())[0]
        raise ModelError("Its reply holds no JSON object. Try a more capable model.")

    def _send(self, body: bytes) -> outbound.Answer:
        base, mark, query = self.url.partition("?")
        url = f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        waits = list(RETRY_WAITS)
        while True:
            try:
                answer = outbound.ask(url, body, headers, seconds=self.seconds, most_bytes=MOST_ANSWER_BYTES)
            except RuleError as refusal:
                raise ModelError(refusal.message) from None
            if answer.status not in BUSY or not waits:
                return answer
            sleep(waits.pop(0))


def configured_client() -> ChatClient | None:
    """The operator's model, if there is one."""
    return ChatClient(**settings.OUTSIDE_MODEL) if settings.OUTSIDE_MODEL else None
