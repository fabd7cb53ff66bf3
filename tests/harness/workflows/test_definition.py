import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import RuleError
from harness.workflows import definition, zips
from harness.workflows.definition import Budget, load_workflow
from tests.harness.workflows import folders

FILES = folders.files()
MANIFEST = FILES["workflow.toml"]


def load(folder, manifest):
    return load_workflow(folders.write(folder, FILES | {"workflow.toml": manifest}))


def test_a_stage_takes_the_defaults_that_it_does_not_set(tmp_path):
    first, _, last = load(tmp_path, MANIFEST + "pass_mark = 90\nbudget.seconds = 5\n").stages

    assert (first.pass_mark, first.budget, first.grader[-1]) == (60, Budget(20, 1000, 1), "one")
    assert (last.pass_mark, last.budget, last.weight) == (90, Budget(5, 1000, 1), 3)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    saved = load(tmp_path / "a", "\ufeff" + MANIFEST.replace("\n", "\r\n"))
    assert saved.stages == load(tmp_path / "b", MANIFEST).stages


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight = 2", "wieght = 2", "stage 2: 'wieght' is no known key. Did you mean weight?"),
        ("weight = 2", "weight = 0", "stage two: weight must be a number above 0"),
        ("weight = 2", "weight = nan", "weight must be a number"),
        ("weight = 2", "pass_mark = 101", "pass_mark must be a number above 0 and at most 100"),
        ("weight = 2", "weight = ", "not valid TOML. Invalid value (at line"),
        ("weight = 2", "budget = 5", "stage two, budget: this must be a table"),
        ("weight = 2", 'reference = "workspace"', "reference must lie outside workspace and inputs"),
        ("weight = 2", 'grader = "sh \'open"', "grader cannot be read as a command"),
        ('"two"', '"one"', "two stages are called one"),
        ('"two"', '"../two"', "name must be at most 50 letters"),
        ('["out/two"]', '"out/two"', "outputs must list the files or folders"),
        ("out/two", "../two", "outputs must name a path inside the workspace"),
        ("out/two", "out/2", "the reference has no out/2. Put it at reference/out/2"),
        ("prompt.md", "Write a lexer", "prompt names the file that holds the prompt"),
        ("prompt.md", "/prompt.md", "prompt must name a path inside"),
        ("grader =", "# grader =", "stage one: grader is missing"),
        ('name = "chain"', "", "workflow.toml: name is missing"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(RuleError) as refusal:
        load(tmp_path, MANIFEST.replace(old, new))
    assert message in refusal.value.message


@settings(max_examples=60)
@given(
    st.sampled_from(MANIFEST.splitlines()), st.sampled_from(["1", "true", "[]", "[1]", "{}", '""', '"."', "1979-05-27"])
)
def test_a_value_of_any_type_is_taken_or_refused(tmp_path_factory, line, value):
    manifest = MANIFEST.replace(line, f"{line.partition('=')[0].strip('[]')} = {value}", 1)
    try:
        assert load(tmp_path_factory.mktemp("flow"), manifest).stages
    except RuleError as refusal:
        assert refusal.message.startswith("workflow.toml")


def test_other_encodings_and_links_are_refused(tmp_path):
    with pytest.raises(RuleError, match="Save it as UTF-8"):
        load(tmp_path, MANIFEST.encode("utf-16"))
    (tmp_path / "workspace/answers").symlink_to("../reference")
    with pytest.raises(RuleError, match="workspace/answers is a link"):
        load(tmp_path, MANIFEST)


@pytest.mark.parametrize("spell", [str, "chain/{}".format, lambda name: f"chain/{name}".replace("/", "\\")])
def test_a_zip_gives_the_same_workflow_however_it_was_made(tmp_path, spell):
    litter = {"__MACOSX/._workflow.toml": "", spell(".DS_Store"): "", spell("grader/__pycache__/x.pyc"): ""}
    zips.unpack(folders.zipped({spell(name): text for name, text in FILES.items()} | litter), tmp_path / "zip")

    assert load_workflow(tmp_path / "zip").digest == load(tmp_path / "plain", MANIFEST).digest


def link():
    member = zipfile.ZipInfo("workspace/link")
    member.external_attr = 0o120777 << 16
    return member


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (io.BytesIO(b"workflow.toml"), "not a ZIP"),
        (folders.zipped({"README": ""}), "has no workflow.toml"),
        (folders.zipped({"a/workflow.toml": "", "b/workflow.toml": ""}), "several workflows"),
        (folders.zipped(FILES | {"../outside": ""}), "not a plain file inside its folder"),
        (folders.zipped(FILES | {link(): ".."}), "not a plain file inside its folder"),
        (folders.zipped(FILES | {"prompt.md/inner": ""}), "two files under one name"),
        (folders.zipped(FILES | {"large": "0" * 6000}), "holds at most"),
    ],
)
def test_a_bad_zip_is_refused(tmp_path, monkeypatch, archive, message):
    monkeypatch.setattr(definition, "MOST_BYTES", 5000)
    with pytest.raises(RuleError, match=message):
        zips.unpack(archive, tmp_path / "flow")
    assert not (tmp_path / "outside").exists()
