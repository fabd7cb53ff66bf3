"""What a file is for, judged by its path."""

import re
from enum import StrEnum
from pathlib import PurePosixPath

JAVASCRIPT = {".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}
PROGRAMS = {".py", ".go", ".rs", ".rb", ".php", ".java", ".kt", ".scala", ".cs", ".swift", ".ex", ".exs"} | JAVASCRIPT
PROGRAMS |= {".c", ".cc", ".cpp", ".h", ".hpp", ".sh", ".pl", ".lua", ".dart", ".pyx", ".vue", ".svelte"}

_TEST_FOLDERS = {"test", "tests", "__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata", "test_data"}
# Inside a package, `testing` and `fixtures` are usually part of the product.
_TOP_TEST_FOLDERS = {"testing", "spec", "fixtures", "testsuite", "unittests", "unit_tests", "e2e"}
_TEST_STEM = re.compile(r"test[_-].*|.*[_.-]tests?|.*\.spec|[A-Z]\w*[a-z]Tests?|tests|conftest|repro(duce)?(_\w+)?")
_DOC_FOLDERS = {"doc", "docs", "documentation", "changelog", "changelog.d", "changes", "news", "newsfragments"}
_DOC_FOLDERS |= {"releasenotes", ".changeset", "man", "examples"}
_DOC_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".adoc"}
_DOC_NAME = re.compile(
    r"(readme|change(s|log)|history|news|releases?([-_]?notes)?|authors|contribut\w+|thanks|credits|licen[cs]e|"
    r"copying|notice|todo|pkg-info)(\.txt)?|mkdocs\.ya?ml|citation\.cff",
    re.I,
)
_TOOLING = re.compile(
    r"(\.github|\.circleci|[^/]*\.egg-info)/.*|\.(git\w+|mailmap|editorconfig|coveragerc|flake8)|"
    r"\.(travis|gitlab-ci|pre-commit-config|readthedocs)\.ya?ml|tox\.ini|noxfile\.py"
)
_VISUAL_SUFFIXES = {".css", ".scss", ".sass", ".less", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".ico", ".webp"}
_VISUAL_SUFFIXES |= {".woff", ".woff2", ".ttf"}


class Kind(StrEnum):
    CODE = "code"  # and the data that it reads
    TEST = "test"  # and their helpers and data
    DOCUMENTATION = "documentation"  # and the settings of a repository's tools
    VISUAL = "visual"


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def is_prose(path: str) -> bool:
    return suffix_of(path) in _DOC_SUFFIXES or bool(_DOC_NAME.fullmatch(PurePosixPath(path).name))


def kind_of(path: str) -> Kind:
    file = PurePosixPath(path)
    folders, suffix = [part.lower() for part in file.parts[:-1]], suffix_of(path)
    top = folders[0] if folders else ""
    if _TEST_FOLDERS.intersection(folders) or top in _TOP_TEST_FOLDERS or path in ("pytest.ini", "test.js", "test.py"):
        return Kind.TEST
    if (suffix in PROGRAMS and _TEST_STEM.fullmatch(file.stem)) or path.endswith("_spec.rb"):
        return Kind.TEST
    if is_prose(path) or (top in _DOC_FOLDERS and (suffix not in PROGRAMS or top.startswith(("doc", "examples")))):
        return Kind.DOCUMENTATION
    if _TOOLING.fullmatch(path):
        return Kind.DOCUMENTATION
    return Kind.VISUAL if suffix in _VISUAL_SUFFIXES else Kind.CODE


def is_test(path: str) -> bool:
    return kind_of(path) is Kind.TEST


def is_test_program(path: str) -> bool:
    return is_test(path) and suffix_of(path) in PROGRAMS and not path.endswith(("conftest.py", "__init__.py"))
