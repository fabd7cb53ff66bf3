import os

import pytest

from core.errors import RuleError
from harness.sandbox import trees


@pytest.fixture
def outside(tmp_path):
    trees.write_file(tmp_path, "outside/marker", b"planted")
    yield tmp_path / "outside"
    assert [(path.name, path.read_bytes()) for path in (tmp_path / "outside").iterdir()] == [("marker", b"planted")]


@pytest.fixture
def tree(tmp_path, outside):
    (tree := tmp_path / "tree").mkdir()
    (tree / "folder").symlink_to(outside)
    (tree / "file").symlink_to(outside / "marker")
    (tree / "dangling").symlink_to(outside / "new")
    os.mkfifo(tree / "pipe")
    return tree


NAMES = ["folder/marker", "file", "dangling", "pipe", "pipe/below"]


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_read_written_or_removed_through_a_link(tree, name):
    assert trees.read_file(tree, name) is None

    trees.write_file(tree, name, b"ours")

    assert trees.read_file(tree, name) == b"ours"


def test_removing_and_copying_stop_at_links(tree, tmp_path):
    trees.remove(tree, "folder/marker")
    trees.copy_path(tree, tree, "folder/marker")
    trees.copy_tree(tree, copy := tmp_path / "copy")
    assert (copy / "folder").is_symlink() and (copy / "file").is_symlink()

    trees.write_file(tmp_path, "source/folder/marker", b"ours")
    trees.copy_path(tmp_path / "source", copy, "folder/marker")
    trees.remove(tree, "folder")

    assert trees.read_file(copy, "folder/marker") == b"ours" and not (tree / "folder").exists()


def test_a_file_past_the_limit_is_not_read(tmp_path):
    trees.write_file(tmp_path, "file", b"12345")

    assert [trees.read_file(tmp_path, "file", most_bytes=most) for most in (4, 5)] == [None, b"12345"]


@pytest.mark.parametrize("name", ["../outside/marker", "/marker", "", ".", "a\0b"])
def test_a_name_that_leaves_the_tree_is_refused(tree, name):
    with pytest.raises(RuleError, match="not a path inside"):
        trees.write_file(tree, name, b"ours")
