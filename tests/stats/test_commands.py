import csv
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from openpyxl import Workbook

from core.errors import RuleError
from jurybox.cli import jurybox

ROOT = Path(__file__).parents[2]
LONG = "item,rater,value\nx,a,1\nx,b,1\ny,a,2\ny,b,2\nz,a,1\nz,b,2\n"
ALPHA = 1 - 5 * 2 / 18


def run(command, table, *options):
    return CliRunner().invoke(jurybox, [command, "-", *options], input=table, catch_exceptions=False)


def dimensions(table, *options, level="ordinal"):
    return json.loads(run("agreement", table, "--level", level, "--json", *options).stdout)["dimensions"]


def arms(table):
    return json.loads(run("rank", table, "--json").stdout)["arms"]


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG + "z,c,n/a\nw,a,\nTotal,,9\n",
        "Scores\n\nScore (1-5);Annotator ID;Task ID\n1,0;a;x\n1;b;x\n2;a;y\n2;b;y\n1;a;z\n2;b;z\n",
        "task,model,rater,score\nt,p,a,1\nt,p,b,1\nt,q,a,2\nt,q,b,2\nu,p,a,1\nu,p,b,2\n",
        "item,Score (a),Score (b),Average,Notes\nx,1,1,1,\ny,2,2,2,fine\nz,1,2,1.5,\n",
        ",a,b\n0,1,1\n1,2,2\n2,1,2\n",
        "item,summary,a,b\nx,fix a bug,1,1\ny,add a page,2,2\nz,rename,1,2\n",
        "patient,a,b\nx,1,1\ny,2,2\nz,1,2\n",
        "rater,x,y,z\na,1,2,1\nb,1,2,2\n",
    ],
)
@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_every_layout_gives_the_same_alpha(table, level):
    found = dimensions(table, level=level)["overall"]
    assert (found["alpha"], found["items"], found["raw_agreement"]) == pytest.approx((ALPHA, 3, 2 / 3))


def test_a_workbook_with_a_column_for_each_dimension(tmp_path):
    book = Workbook()
    book.active.append(["Item", "Rater", "Clarity", "Speed"])
    for item, rater, value in list(csv.reader(LONG.splitlines()))[1:]:
        book.active.append([item, rater, int(value), 5])
    book.save(tmp_path / "ratings.xlsx")
    found = dimensions((tmp_path / "ratings.xlsx").read_bytes())
    assert found["Clarity"]["alpha"] == pytest.approx(ALPHA)
    assert (found["Speed"]["alpha"], found["Speed"]["raw_agreement"]) == (None, 1)
    assert "no variation" in found["Speed"]["reason"]


def test_words_take_their_order_and_columns_their_role_from_options():
    table = "case,who,verdict\nx,a,Poor\nx,b,poor\ny,a,good\ny,b,good\nz,a,poor\nz,b,good\n"
    options = ["--item", "case", "--rater", "who", "--value", "verdict", "--categories", "poor, fair, good"]
    found = dimensions(table, *options)["overall"]
    assert (found["alpha"], found["distribution"]) == (pytest.approx(ALPHA), {"poor": 3, "fair": 0, "good": 3})


def test_a_dimension_typed_another_way_is_the_same_dimension():
    table = "item,rater,value,dimension\nx,a,1,speed\nx,b,1,Speed.\ny,a,2,ｓｐｅｅｄ\ny,b,2,speed\n"
    assert {name: found["items"] for name, found in dimensions(table).items()} == {"speed": 2}


def test_repeated_rows_all_count_with_a_warning():
    result = run("agreement", LONG + "x,a,1\n", "--level", "nominal", "--json")
    assert json.loads(result.stdout)["dimensions"]["overall"]["ratings"] == 7
    assert "Repeated ratings" in result.stderr


@pytest.mark.parametrize(
    ("table", "level", "message"),
    [
        ("item,rater,value\n", "ordinal", "no ratings"),
        (LONG + "w,a,high\n", "ordinal", "Line 8.*'high' is not a number.*--categories"),
        (LONG + ",a,1\n", "ordinal", "Line 8, column 'item': the cell is empty"),
        (LONG + "w,a,-1\n", "ratio", "negative"),
        ("rater,value\na,1\n", "ordinal", "No item column"),
        ("item,rater\nx,a\n", "ordinal", "No value column"),
        (LONG.replace("rater,value", "who,points"), "nominal", "Most rows repeat"),
        ("a,b,c\n1,2,3\n2,2,3\n", "ordinal", "No item column"),
    ],
)
def test_unclear_ratings_are_refused(table, level, message):
    with pytest.raises(RuleError, match=message):
        dimensions(table, level=level)


def test_aggregate_prints_inert_csv():
    table = "item,rater,value\n=cmd,a,-1\n=cmd,b,-1\ny,a,Yes\ny,b,yes\ny,c,no\ny,d,yes\n"
    assert run("aggregate", table).stdout == "item,value,confidence\n'=cmd,-1,1.0\ny,yes,0.75\n"


def test_names_cannot_act_on_the_terminal():
    assert "\\x1b]0;x" in run("rank", "model_a,model_b,winner\n\x1b]0;x,y,tie\n").stdout


@pytest.mark.parametrize(
    "table",
    [
        "model_a,model_b,winner\nx,y,a\ny,x,b\nx,y,tie\ny,x,tie\n",
        "Model A;Model B;Winner\nx;y;model_a\ny;X;X\nx;y;tie (bothbad)\nx;y;Draw\nx;x;a\n",
        "winner,loser\nx,y\nx,y\nx,y\ny,x\n",
        "ranking,model,rank\n1,x,1\n1,y,2\n2,x,1\n2,y,1\n",
    ],
)
def test_battles_and_rankings_give_centred_log_strengths(table):
    strengths = {name: arm["strength"] for name, arm in arms(table).items()}
    assert strengths == pytest.approx({"x": math.log(3) / 2, "y": -math.log(3) / 2})


def test_arms_called_a_and_b():
    table = "model_a,model_b,winner\nB,A,{0}\nB,A,{0}\nA,B,tie\n"
    assert list(arms(table.format("a"))) == ["B", "A"]
    with pytest.raises(RuleError, match=r"Line 2.*both a side and an arm"):
        arms(table.format("A"))


def test_rank_explains_what_it_cannot_number():
    result = run("rank", "model_a,model_b,winner\nx,y,a\nx,y,b\np,q,a\n")
    assert "never met" in result.stderr
    assert "p: it won every battle" in result.stdout


@pytest.mark.parametrize(
    ("command", "example", "options", "expected"),
    [
        ("agreement", "ratings.csv", ["--level", "ordinal"], "completeness"),
        ("aggregate", "ratings.csv", ["--method", "dawid-skene"], "item,value,confidence,dimension"),
        ("agreement", "ratings-wide.csv", ["--level", "nominal"], "overall"),
        ("rank", "battles.csv", [], "Intervals by rater (10)"),
        ("rank", "rankings.csv", ["--json"], "mean_rank"),
    ],
)
def test_the_examples_run(command, example, options, expected):
    assert expected in run(command, (ROOT / "examples" / example).read_bytes(), *options).stdout


def test_bad_input_through_a_pipe_exits_2_without_a_traceback():
    table = "model_a,model_b,winner\nx,y,z\n"
    command = [sys.executable, "-m", "jurybox", "rank", "-"]
    result = subprocess.run(command, input=table, capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == "Error: Line 2, column 'winner': 'z' is not a, b, tie or one of the two arms.\n"
