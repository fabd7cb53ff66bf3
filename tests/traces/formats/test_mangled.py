"""However a file is damaged, the outcome is a storable trace or the refusal."""

import json
import random

import pytest

from tests.traces.formats.samples import SAMPLES, lines
from tests.traces.formats.test_reading import archive
from traces.formats import TraceError
from traces.formats.atif_writer import to_atif
from traces.formats.files import zipfile

WRONG_VALUES = [None, True, -1, 10**400, float("inf"), "", "\0\ud800", [], [None, [1], {}], {}, {"type": [], "id": {}}]
MARKDOWN = ("aider", "cursor_markdown", "specstory")


def check(read, content):
    try:
        traces = read(content)
    except TraceError as refusal:
        assert "Make add" not in refusal.message
        return
    assert traces
    for trace in traces:
        stored = json.dumps(to_atif(trace), ensure_ascii=False, allow_nan=False).encode()
        assert b"\\u0000" not in stored.replace(b"\\\\", b"")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def check_wrong_types(read, records, chance):
    for holder, key in list(places(records)):
        original = holder[key]
        for wrong in chance.sample(WRONG_VALUES, 3):
            holder[key] = wrong
            check(read, lines(*records))
        holder[key] = original


@pytest.mark.parametrize("name", [name for name in SAMPLES if name not in MARKDOWN])
def test_a_wrong_type_at_any_path(read, name):
    sample = SAMPLES[name]
    records = [json.loads(line) for line in sample.splitlines()] if sample[1] == '"' else [json.loads(sample)]
    check_wrong_types(read, records, random.Random(name))


def test_a_wrong_type_in_our_own_atif(read):
    check_wrong_types(read, [to_atif(trace) for trace in read(SAMPLES["codex"])], random.Random(1))


@pytest.mark.parametrize("name", [*SAMPLES, "deflate", "zstandard"])
def test_truncation_and_flipped_bytes(read, name):
    chance = random.Random(name)
    methods = {"deflate": zipfile.ZIP_DEFLATED, "zstandard": zipfile.ZIP_ZSTANDARD}
    content = SAMPLES[name].encode() if name in SAMPLES else archive({"é": SAMPLES["codex"]}, methods[name])
    for _ in range(60):
        check(read, content[: chance.randrange(len(content))])
        flipped = bytearray(content)
        for _ in range(chance.randint(1, 3)):
            flipped[chance.randrange(len(content))] = chance.randrange(256)
        check(read, bytes(flipped))
