import json
from io import BytesIO

import pytest

from tests.traces.formats.samples import (
    INSPECT_HEADER,
    INSPECT_SAMPLE,
    OPENHANDS_EVENTS,
    SAMPLES,
    claude,
    document,
    lines,
    use,
)
from traces.formats import FORMATS, Limits, TraceError, read_traces
from traces.formats.files import zipfile

SESSION = SAMPLES["claude_code"]


def archive(members, compression=zipfile.ZIP_DEFLATED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as zipped:
        for name, content in members.items():
            zipped.writestr(zipfile.ZipInfo(name), content, compression)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content", ["", "secret notes", "a,b\n1,2\n", '{"secret": 1}', "[1, 2]", b"\x89PNG\r\n\xff\0", archive({})]
)
def test_other_files_are_refused_with_the_formats(read, content):
    with pytest.raises(TraceError) as refusal:
        read(content)

    assert all(entry.title in refusal.value.message for entry in FORMATS)
    assert "secret" not in refusal.value.message


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(TraceError, match="cannot be read"):
        read_traces(tmp_path / "absent")


def test_a_file_cut_off_mid_line_imports_with_a_warning(read):
    [trace] = read(SESSION[:-30])

    assert trace.steps == read(SESSION)[0].steps[:-1]
    assert trace.warnings == ["The file is cut off in line 8. Everything before that line was read."]


def test_a_damaged_first_line_is_skipped_with_a_warning(read):
    [trace] = read(SESSION[20:])

    assert trace.steps == read(SESSION)[0].steps
    assert "starting at line 1" in trace.warnings[0]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_document_cut_anywhere_keeps_its_whole_messages(read, indent):
    texts = ['Close "]}" and \\', "{[ is open", "Go on", "Done"]
    messages = [{"role": role, "content": text} for role, text in zip(["user", "assistant"] * 2, texts, strict=True)]
    whole = json.dumps({"messages": messages}, indent=indent)
    counts = []

    for end in range(whole.index("{[ is open"), len(whole), 3):
        [trace] = read(whole[:end])
        counts.append(len(trace.steps))
        assert [step.text for step in trace.steps] == texts[: counts[-1]]
        assert "cut off" in trace.warnings[0]

    assert counts == sorted(counts) and {1, 2, 3} <= set(counts)


@pytest.mark.parametrize(
    "content", [SAMPLES["atif"][:40], '{"agent": {}, "steps": [{"mess', SAMPLES["atif"].replace('",', '"', 3)]
)
def test_a_document_that_is_damaged_or_cut_before_its_first_message_is_refused(read, content):
    with pytest.raises(TraceError, match="cut off or damaged at line"):
        read(content)


@pytest.mark.parametrize("name", ["aider", "cursor_markdown", "specstory"])
def test_colours_around_the_lines_of_a_chat_log_hide_no_turn(read, name):
    coloured = "".join(f"\x1b[32m{line}\x1b[0m\n" for line in SAMPLES[name].removesuffix("\n").split("\n"))

    assert read(coloured) == read(SAMPLES[name])


def test_records_read_alike_in_any_json_layout(read):
    records = [json.loads(line) for line in SESSION.splitlines()]
    layouts = [
        document(records),
        json.dumps(records),
        "\n".join(map(document, records)),
        "[" + ",\n".join(map(json.dumps, records)) + "]",
    ]

    for layout in layouts:
        assert [(step.text, step.tool) for step in read(layout)[0].steps] == [
            (step.text, step.tool) for step in read(SESSION)[0].steps
        ]


def test_unknown_records_are_counted_without_quoting_the_file(read):
    [trace] = read(SESSION + lines({"type": "mood"}, {"type": "mood"}, {"type": "my password is 1234"}))

    assert trace.skipped_records == {"mood": 2, "other": 1}


def test_every_string_and_number_is_storable(read):
    odd = "a\0b\ud800c\x1b[31m"
    [trace] = read(
        lines(
            claude("user", odd),
            claude("assistant", [use(odd, odd, **{odd: [odd, float("nan")]})], message={"model": odd}),
        )
    )

    clean = "a\ufffdb\ufffdc\x1b[31m"
    call = trace.steps[1].tool
    assert (trace.opening_prompt, trace.models, call.name, call.call_id) == (clean, [clean], clean, clean)
    assert call.arguments == {clean: [clean, "nan"]}


@pytest.mark.parametrize(
    ("content", "limits", "message"),
    [
        (SESSION, Limits(upload_bytes=100), "limit of 100 bytes"),
        (archive({"a": " " * 2**21}), Limits(unpacked_bytes=10**6), "unpacks to more than the limit of 1 MB"),
        (archive({"a": SESSION, "b": SESSION}), Limits(steps=7), "limit of 7 steps"),
        (archive({"a": "", "b": "", "c": ""}), Limits(files=2), "limit of 2 files"),
        (SESSION + "[" * 201 + "]" * 201, Limits(), "limit of 200 levels"),
        ("[" * 100_000, Limits(), "limit of 200 levels"),
        ("[{}, {}, {}, {}]", Limits(json_containers=4), "limit of 4 objects and arrays"),
    ],
    ids=["upload", "unpacked", "steps", "files", "depth", "past recursion", "containers"],
)
def test_a_limit_is_named(read, content, limits, message):
    with pytest.raises(TraceError, match=message):
        read(content, limits=limits)


def test_a_file_at_the_limits_is_read(read):
    assert read(SESSION, limits=Limits(upload_bytes=len(SESSION), steps=5, json_depth=5)) == read(SESSION)


def test_a_folder_of_events_is_one_trace_zipped_or_not(read, tmp_path):
    events = {f"event-{position * 5}-id.json": document(event) for position, event in enumerate(OPENHANDS_EVENTS)}
    (tmp_path / "run").mkdir()
    for name, content in events.items():
        (tmp_path / "run" / name).write_text(content)

    [trace] = read_traces(tmp_path / "run")

    assert (trace.human_turns, trace.tool_calls, trace.failed_tool_calls) == (1, 2, 1)
    assert read(archive({f"run/{name}": content for name, content in events.items()} | {"__MACOSX/._run": "x"})) == [
        trace
    ]


def test_a_zstandard_inspect_archive_has_a_trace_for_each_sample(read):
    members = {f"samples/{n}_epoch_1.json": document(INSPECT_SAMPLE) for n in (1, 2)}
    log = archive(members | {"summaries.json": "[]", "header.json": document(INSPECT_HEADER)}, zipfile.ZIP_ZSTANDARD)

    assert read(log) == read(archive({"logs/a.eval": log})) == read(SAMPLES["inspect_ai"]) * 2


def test_other_files_in_an_archive_are_skipped_with_a_warning(read):
    traces = read(archive({"a": SESSION, "b": SAMPLES["codex"], "notes.txt": "hello"}))

    assert [trace.format for trace in traces] == ["claude_code", "codex"]
    assert traces[0].warnings == ["Skipped 1 file(s) in the upload that hold no readable trace."]


@pytest.mark.parametrize(("content", "cause"), [("\n", "is empty"), (f"```json\n{SAMPLES['atif']}```", "code fence")])
def test_a_refusal_names_its_cause(read, content, cause):
    with pytest.raises(TraceError, match=cause):
        read(content)


def test_a_lost_message_is_a_warning(read):
    [trace] = read(SESSION + lines(claude("narrator", "Meanwhile")))

    assert trace.warnings == ["Messages of an unknown type or role were skipped, so steps may be missing."]


def test_brackets_inside_text_are_no_objects_or_arrays(read):
    content = json.dumps({"messages": [{"role": "user", "content": '\\" {[' * 10}]})

    assert read(content, limits=Limits(json_containers=3))
