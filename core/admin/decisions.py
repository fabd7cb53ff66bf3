"""A decision is a button on a row's page, and optionally a bulk action, that calls a service."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django import forms

Method = TypeVar("Method", bound=Callable[..., Any])
FormFactory = Callable[..., forms.BaseForm]


@dataclass(frozen=True)
class Decision:
    name: str
    label: str
    explanation: str
    form: FormFactory | None
    when: Callable[[Any], bool]
    bulk: bool


def decision(
    label: str, *, form: FormFactory | None = None, when: Callable[[Any], bool] = lambda row: True, bulk: bool = False
) -> Callable[[Method], Method]:
    """Mark an admin method `(self, actor, row, **cleaned_data)`, which returns a message or a response.

    Its docstring explains the decision on the page that confirms it. `when` only hides the button: the service
    decides. A form with a method `prepare(actor, rows)` can narrow its choices there.
    """

    def mark(method: Method) -> Method:
        explanation = " ".join((method.__doc__ or "").split())
        method.decision = Decision(method.__name__, label, explanation, form, when, bulk)  # type: ignore[attr-defined]
        return method

    return mark
