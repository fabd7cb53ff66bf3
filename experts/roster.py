"""Inviting many experts from a table: read and check every row first, then invite all or none."""

import os
import re
import zoneinfo
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from compliance.models import Sensitivity, User
from core.errors import RuleError
from core.tables import Column, Row, open_table, parse_integer, quoted
from experts.models import Expert, Stack
from experts.services.invitations import Invitee, invite_experts
from experts.stacks import stack_spellings

MAX_PEOPLE = 2000


def _optional(name: str, *aliases: str) -> Column:
    return Column(name, aliases, required=False)


COLUMNS = [
    Column("email", ("email address", "mail", "work email", "邮箱", "电子邮箱")),
    _optional("name", "full name", "expert", "姓名"),
    _optional("first name", "given name"),
    _optional("last name", "surname", "family name"),
    _optional("stacks", "stack", "tech stack", "skills", "技术栈"),
    _optional("years", "years of experience", "experience", "工作年限"),
    _optional("tier", "等级"),
    _optional("clearance"),
    _optional("employers", "employer", "company", "公司"),
    _optional("languages", "language", "spoken languages", "语言"),
    _optional("time zone", "tz", "时区"),
    _optional("hours a week", "hours per week", "weekly hours", "hours", "availability"),
    _optional("away until"),
]
_NOTHING = {"", "-", "–", "—", "n/a", "#n/a", "na", "none", "null", "nan", "无"}
_FULL_TIME = {"full-time", "full time", "fulltime", "全职"}
_UNIT = re.compile(r"\s*\+?\s*(years?|yrs?|hours?|hrs?|h|年|小时)?$", re.IGNORECASE)
_NAMED_ADDRESS = re.compile(r'"?([^<>"@]*?)"?\s*<([^<>]+)>')
_LIST_MARKS = re.compile(r"[,;|\n，；、]")


@dataclass(frozen=True)
class Person:
    """Plain values, so that a preview can travel through a form and back."""

    email: str
    name: str
    stacks: list[str]
    years: int | None
    tier: int | None
    clearance: str
    employers: str
    languages: str
    time_zone: str
    hours_a_week: int | None
    away_until: str

    def cells(self) -> list[str]:
        values = vars(self) | {"stacks": ", ".join(self.stacks)}
        return ["" if value is None else str(value) for value in values.values()]


TITLES = [name.replace("_", " ").capitalize().replace("Email", "E-mail") for name in Person.__dataclass_fields__]


@dataclass
class Roster:
    new: list[Person] = field(default_factory=list)
    known: list[str] = field(default_factory=list)  # addresses of those who are experts already
    errors: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # titles of columns that are not read


def _text(row: Row, key: str, longest: int = 200) -> str:
    text = row.text(key)
    if len(text) > longest:
        raise row.refuse(key, f"the cell is longer than {longest:,} characters")
    return "" if text.casefold() in _NOTHING else text


def _whole(row: Row, key: str, low: int, high: int) -> int | None:
    if not (text := _text(row, key)):
        return None
    try:
        number = parse_integer(_UNIT.sub("", text, count=1))
    except ValueError as error:
        raise row.refuse(key, f"{quoted(text)} {error}") from None
    if not low <= number <= high:
        raise row.refuse(key, f"{number} is not from {low} to {high}")
    return number


def _address(row: Row) -> tuple[str, str]:
    """The address, and the name that a mail program may have put before it."""
    text = row.required_text("email")
    name, address = named.groups() if (named := _NAMED_ADDRESS.fullmatch(text)) else ("", text)
    address = address.strip().lower().removeprefix("mailto:")
    try:
        validate_email(address)
    except ValidationError:
        raise row.refuse("email", f"{quoted(text)} is not one e-mail address") from None
    if len(address) > 254:
        raise row.refuse("email", "the address is longer than 254 characters")
    return address, name[:200]


def _name(row: Row) -> str:
    # "Na" and "Nan" are names, so no word stands for an empty cell here.
    name = " ".join((row.text("name") or f"{row.text('first name')} {row.text('last name')}").split())
    if len(name) > 200:
        raise row.refuse("name", "the name is longer than 200 characters")
    return name


def _stacks(row: Row, spellings: dict[str, str]) -> list[str]:
    cell = row.raw("stacks")
    text = ",".join(map(str, cell)) if isinstance(cell, list) else _text(row, "stacks", 2000)
    found = []
    for part in [text] if text.casefold() in spellings else _LIST_MARKS.split(text):
        part = " ".join(part.split())
        for word in filter(None, [part] if part.casefold() in spellings else map(str.strip, part.split("/"))):
            if word.casefold() not in spellings:
                known = ", ".join(sorted(set(spellings.values())))
                raise row.refuse("stacks", f"{quoted(word)} is not a stack. Add it under Stacks, or use: {known}")
            found.append(spellings[word.casefold()])
    return list(dict.fromkeys(found))


@cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in zoneinfo.available_timezones() if "/" in name or name == "UTC"}


def _time_zone(row: Row) -> str:
    text = _text(row, "time zone")
    zone = _zones().get("_".join(text.casefold().split()), "")
    if text and not zone:
        raise row.refuse("time zone", f"{quoted(text)} is not a time zone name such as Asia/Shanghai")
    return zone


def _clearance(row: Row) -> str:
    text = _text(row, "clearance")
    if text and text.upper() not in Sensitivity.names:
        raise row.refuse("clearance", f"{quoted(text)} is not internal, confidential or restricted")
    return text.lower()


def _hours(row: Row) -> int | None:
    return None if row.text("hours a week").casefold() in _FULL_TIME else _whole(row, "hours a week", 1, 80)


def _person(row: Row, spellings: dict[str, str], errors: list[str]) -> Person | None:
    """Read every cell even after one fails, so that a manager fixes the file in one go."""
    earlier = len(errors)

    def read(reader: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return reader(row, *arguments)
        except RuleError as refusal:
            errors.append(refusal.message)
            return None

    email, name_beside = read(_address) or ("", "")
    person = Person(
        email=email,
        name=read(_name) or name_beside,
        stacks=read(_stacks, spellings),
        years=read(_whole, "years", 0, 60),
        tier=read(_whole, "tier", 1, 5),
        clearance=read(_clearance),
        employers=read(_text, "employers", 5000),
        languages=read(_text, "languages"),
        time_zone=read(_time_zone),
        hours_a_week=read(_hours),
        away_until=read(lambda row: _text(row, "away until") and str(row.date("away until"))),
    )
    if person.tier and person.stacks == []:
        errors.append(row.refuse("tier", "a tier needs a stack in the same row").message)
    return person if len(errors) == earlier else None


def read_roster(source: str | os.PathLike[str] | IO[bytes]) -> Roster:
    """A file that is no table is refused. Problems in its rows are listed in the result."""
    roster, spellings = Roster(), stack_spellings(list(Stack.objects.values_list("name", flat=True)))
    people: dict[str, tuple[int, Person]] = {}
    with open_table(source, COLUMNS, max_bytes=settings.MAX_TABLE_BYTES, max_rows=MAX_PEOPLE) as table:
        roster.ignored = list(table.other_columns.values())
        for row in table:
            if person := _person(row, spellings, roster.errors):
                line, first = people.setdefault(person.email, (row.line, person))
                if first != person:
                    roster.errors.append(
                        row.refuse("email", f"line {line} has this address with other details").message
                    )
    if not people and not roster.errors:
        raise RuleError("The file has a header but no people. Add a row for each expert.")
    known = set(Expert.objects.filter(user__email__in=people).values_list("user__email", flat=True))
    roster.known = [email for email in people if email in known]
    roster.new = [person for _, person in people.values() if person.email not in known]
    return roster


def _invitee(person: Person, stacks: dict[str, Stack]) -> Invitee:
    if set(person.stacks) - stacks.keys():
        raise RuleError("A stack was renamed after the preview. Upload the file again.")
    profile = {
        "years_of_experience": person.years or 0,
        "employers": person.employers,
        "languages": person.languages,
        "hours_a_week": person.hours_a_week,
        "away_until": person.away_until or None,
    } | ({"clearance": Sensitivity[person.clearance.upper()]} if person.clearance else {})
    theirs = [stacks[name] for name in person.stacks]
    return Invitee(person.email, person.name, person.time_zone or "UTC", theirs, person.tier, profile)


def invite_all(*, actor: User, people: Sequence[Person], status: str = Expert.Status.SCREENING) -> int:
    """Return how many were invited. Anyone who has become an expert since the preview is left alone."""
    stacks = {stack.name: stack for stack in Stack.objects.all()}
    try:
        return len(invite_experts(actor=actor, invitees=[_invitee(person, stacks) for person in people], status=status))
    except RuleError as refusal:
        raise RuleError(f"Nobody was invited. {refusal.message}") from None
