from hypothesis import given, settings
from hypothesis import strategies as st
from unidiff import PatchSet

from traces.formats import diffs
from traces.formats.tools import describe_call

texts = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "+d\n", "@@\n"])).map("".join)


@given(texts, texts)
@settings(derandomize=True, deadline=None)
def test_a_diff_holds_both_versions(old, new):
    diff = diffs.file_diff("x", [diffs.replacement(old, new)])

    if old == new:
        assert diff == ""
    else:
        [[hunk]] = PatchSet(diff)
        assert "".join(line.value for line in hunk.source_lines()) == old
        assert "".join(line.value for line in hunk.target_lines()) == new


def test_a_patch_can_add_move_and_delete():
    changes = "*** Add File: a\n+1\n*** Update File: b\n*** Move to: c\n@@ f\n-2\n+3\n*** Delete File: d"

    call = describe_call("apply_patch", f"*** Begin Patch\n{changes}\n*** End Patch")

    assert call.paths == ["a", "b", "c", "d"]
    assert call.diff == (
        "--- /dev/null\n+++ b/a\n@@ -0,0 +1,1 @@\n+1\n"
        "--- a/b\n+++ b/c\n@@ -1,1 +1,1 @@\n-2\n+3\n--- a/d\n+++ /dev/null\n"
    )
