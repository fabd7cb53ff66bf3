import csv
import io
import json
import zipfile
from datetime import date, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile, TemporaryUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from core.errors import RuleError
from core.tables import Column, csv_lines, open_table, parse_date, parse_integer, parse_number, parse_yes_no

COLUMNS = [Column("task_name", aliases=("title",)), Column("score"), Column("note", required=False)]
EXPECTED = [("Café menu", 4.5), ("Fix the login", 2)]
CLEAN = "task_name,score\nCafé menu,4.5\nFix the login,2\n"


def read(content, **limits):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    with open_table(file, COLUMNS, **limits) as table:
        return [(row.text("task_name"), row.number("score")) for row in table]


def workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        *(CLEAN.encode(encoding) for encoding in ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]),
        "sep=;\r\nTask Name;SCORE;;\r\nCafé menu;4,5;;\r\n;;;\r\nFix the login;2;;\r\n",
        '"Round 3" scores, final\nScore:,out of five\n\nScore (1-5),Title\n4.5,Café menu\n\n2,"Fix the login"  \n',
        "task_name,score\nCafe\u0301 menu,4.5\ntask_name,score\nFix the login,２",
        '{"Task name": "Café menu", "score": 4.5}\n\n{"score": "2", "task_name": "Fix the login", "note": null}\n',
        '```json\n// Scores\n{"title": "Café menu", "score": 4.5}\n{"title": "Fix the login", "score": 2}\n```\n',
        json.dumps([{"title": name, "score": score} for name, score in EXPECTED], indent=2),
        workbook([["Read me"]], [["Scores"], [], [None, "Title", "Score"], *([None, *row] for row in EXPECTED)]),
    ],
    ids=lambda content: ascii(content[:10]),  # a workbook holds the time from its eleventh byte on
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert read(content) == EXPECTED


def test_chinese_saved_by_excel_on_windows():
    assert read("title,score\n修复登录页面的错误,3\n".encode("gb18030")) == [("修复登录页面的错误", 3)]


def test_paths_and_uploads_are_read_and_uploads_stay_open(tmp_path):
    (tmp_path / "scores.csv").write_bytes(CLEAN.encode())
    with TemporaryUploadedFile("scores.csv", "text/csv", 0, None) as on_disk:
        on_disk.write(CLEAN.encode())
        for source in (tmp_path / "scores.csv", SimpleUploadedFile("scores.xlsx", CLEAN.encode()), on_disk):
            with open_table(source, COLUMNS) as table:
                assert [row.text("task_name") for row in table] == ["Café menu", "Fix the login"]
        assert not on_disk.closed


def test_long_cells_keep_their_line_breaks_and_rows_their_line_numbers():
    prompt = "a line, with a comma\n" * 10_000 + "end"
    with open_table(io.BytesIO(f'title,score,owner\n"{prompt}",1,Mei\n\nnext,2\n'.encode()), COLUMNS) as table:
        rows = [(row.line, row.text("task_name"), row.integer("note"), row.others()) for row in table]
    assert rows == [(2, prompt, None, {"owner": "Mei"}), (10_004, "next", None, {"owner": ""})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("title,points\na,1\n", "Line 1: the header has no column 'score'.*'points'"),
        ("title,score,Score\na,1,2\n", "two columns are called 'score'"),
        ("title,score\na,1\nb,high\n", "Line 3, column 'score': 'high' is not a number"),
        ("title,score\na,4,5\n", "Line 2 has more cells"),
        ('title,score\na,1\n"b,2\nc,3\n', "Line 3: a cell opens a quotation mark"),
        ("title;score\na;1.234\n", "Line 2.*write 1.2340 or 1234"),
        ('title,score\na,"1,234"\n', "Line 2.*write 1,2340 or 1234"),
        ('{"title": "a", "score": 1}\n{"title": \n', "Line 2: this is not valid JSON"),
        ('[{"title": "a", "score": 1},\n{"title": "b", "score": 1}', "Line 2: this is not valid JSON"),
        ('[{"title": "a", "score": 1}] and more', "Line 1: this is not valid JSON"),
        ('{"title": "a", "score": 1}\n[1]\n', "Line 2: each entry must be a JSON object"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 binary", "old or password-protected"),
    ],
)
def test_refusals_name_the_line_and_the_cause(content, message):
    with pytest.raises(RuleError, match=message):
        read(content)


def test_the_file_settles_three_decimals_where_it_can():
    assert read("title,score\na,1.234\n") == [("a", 1.234)]
    assert read("title;score\na;1,234\nb;0,5\n") == [("a", 1.234), ("b", 0.5)]
    assert read(workbook([["title", "score"], ["a", 1.234]])) == [("a", 1.234)]


@pytest.mark.parametrize("content", ["title,score\n" + "a,1\n" * 4, '{"title": "a", "score": 1}\n' * 4])
def test_limits_are_refused_before_the_first_row(content):
    assert len(read(content, max_rows=4, max_bytes=len(content))) == 4
    for limits, message in [({"max_rows": 3}, "more than 3 rows"), ({"max_bytes": 10}, "larger than")]:
        with pytest.raises(RuleError, match=message), open_table(io.BytesIO(content.encode()), COLUMNS, **limits):
            pass


def test_workbooks_are_limited_in_rows_and_unpacked_size():
    with pytest.raises(RuleError, match="more than 1 rows"):
        read(workbook([["title", "score"], *EXPECTED]), max_rows=1)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1_000_000)
    with pytest.raises(RuleError, match="unpacks to more than"):
        read(file.getvalue(), max_bytes=10_000)


@pytest.mark.parametrize(
    ("parse", "cells", "expected"),
    [
        (parse_number, ["1234.5", "1234,5", "1,234.5", "1.234,5", "1\u00a0234,5", "1.2345E3", 1234.5], 1234.5),
        (parse_integer, ["-3", "−3", "-3.0", " -3,00 ", -3.0], -3),
        (parse_yes_no, ["Yes", "TRUE", "x", 1, True, "是"], True),
        (parse_yes_no, ["no", "False", 0, False], False),
        (
            parse_date,
            ["2026-03-14", "2026/3/14", "14/03/2026", "3/14/2026 9:30", "14.3.2026", "March 14th, 2026"],
            date(2026, 3, 14),
        ),
        (parse_date, ["14-Mar-2026", "2026年3月14日", datetime(2026, 3, 14, 9)], date(2026, 3, 14)),  # noqa: DTZ001
    ],
)
def test_cells_in_their_usual_spellings(parse, cells, expected):
    assert [parse(cell) for cell in cells] == [expected] * len(cells)


@pytest.mark.parametrize(
    ("parse", "cell", "cause"),
    [
        (parse_number, "inf", "not a number"),
        (parse_number, "1e999", "not a number"),
        (parse_number, "1,2,3", "not a number"),
        (parse_integer, "2.5", "not a whole number"),
        (parse_yes_no, "maybe", "neither"),
        (parse_date, "01/02/2026", "day or the month first"),
        (parse_date, "2026-02-30", "not a day"),
    ],
)
def test_unclear_cells_are_refused(parse, cell, cause):
    with pytest.raises(ValueError, match=cause):
        parse(cell)


def test_the_writer_neutralises_formulas_and_keeps_numbers():
    lines = csv_lines(["=a", "b"], [["=1+1", -1], [" @x", "-1"], ["-1+2", None], ["a\rb", 0.5]])
    assert list(lines) == ["'=a,b\n", "'=1+1,-1\n", "' @x,-1\n", "'-1+2,\n", '"a\rb",0.5\n']


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text('ab ,;|\t"\né中', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(texts, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["title", "score"], *([text, 1] for text in texts)])
    assert read(file.getvalue()) == [(text.strip(), 1) for text in texts]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from([b"", b"title,score\n", b'{"title"', b"\xff\xfe", b"sep="]), st.binary(max_size=60))
def test_any_bytes_give_rows_or_a_refusal(start, rest):
    try:
        assert all(isinstance(name, str) for name, _ in read(start + rest))
    except RuleError as refusal:
        assert refusal.message.isprintable()
