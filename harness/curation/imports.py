"""Which files a file depends on, read from its text."""

import ast
import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from harness.curation.changes import parse_python, text_of
from harness.curation.paths import JAVASCRIPT, PROGRAMS, is_test, suffix_of

_WORD = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_SPECIFIER = re.compile(r"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']([^"'\n]+)["']""")
_STARTS_PROGRAMS = re.compile(r"\b(subprocess|child_process|runpy|import_module|__import__|importorskip)\b")


def python_roots(paths: Collection[str], changed: Collection[str]) -> list[str]:
    """The folders from which the repository's own Python code is imported. "" is its top."""
    roots = [name for name in ("src", "lib") if f"{name}/__init__.py" not in paths]
    roots = [root for root in roots if any(path.startswith(f"{root}/") and path.endswith(".py") for path in paths)]
    for path in changed:
        for folder in PurePosixPath(path).parents[:-1] if path.endswith(".py") else ():
            is_project = any(f"{folder}/{name}" in paths for name in ("pyproject.toml", "setup.py", "setup.cfg"))
            if (is_project or folder.name in ("src", "python")) and f"{folder}/__init__.py" not in paths:
                roots.append(str(folder))
    return list(dict.fromkeys([*roots, ""]))


class ImportGraph:
    """`sources` has every path in the tree, with the content of those that are programs."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = sources
        self._modules: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        self._by_folder: dict[str, set[str]] = defaultdict(set)
        for path in sources:
            file = PurePosixPath(path)
            self._by_name[file.name].add(path)
            if file.suffix in PROGRAMS and not is_test(path):
                self._by_stem[file.stem].add(path)
                self._by_stem[file.parent.name].add(path)
                self._by_folder[str(file.parent)].add(path)
            if file.suffix == ".py":
                self._name_module(path)
        self._importers: dict[str, set[str]] = defaultdict(set)
        for path, source in sources.items():
            for needed in self._needs(path, source) if suffix_of(path) in PROGRAMS else ():
                self._importers[needed].add(path)

    def leading_to(self, targets: Collection[str]) -> dict[str, str]:
        """Every file with an import path to one of the targets, and the nearest target."""
        found = {target: target for target in sorted(targets)}
        waiting = deque(found)
        while waiting:
            path = waiting.popleft()
            for importer in sorted(self._importers.get(path, set()) - found.keys()):
                found[importer] = found[path]
                waiting.append(importer)
        return found

    def _name_module(self, path: str) -> None:
        """It can be imported from any folder above it that is not itself a package."""
        parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
        for start in range(len(parts)):
            if start == 0 or "/".join([*parts[:start], "__init__.py"]) not in self._sources:
                self._modules[".".join(parts[start:])].add(path)

    def _needs(self, path: str, source: bytes) -> Iterator[str]:
        text, suffix = text_of(source), suffix_of(path)
        words = set(_WORD.findall(text))
        for word in words & self._by_name.keys():  # data files and scripts that it names
            if "." in word and (suffix_of(word) not in PROGRAMS or _STARTS_PROGRAMS.search(text)):
                yield from self._by_name[word]
        if suffix == ".py":
            for name in self._python_imports(path, source, words):
                parts = name.split(".")
                for end in range(len(parts)):
                    yield from self._modules.get(".".join(parts[: end + 1]), ())
            if is_test(path):
                yield from (str(folder / "conftest.py") for folder in PurePosixPath(path).parents)
        elif suffix in JAVASCRIPT:
            for specifier in _SPECIFIER.findall(text):
                yield from self._javascript_files(path, specifier)
        else:  # a language whose imports we do not read: its folder, and whatever it mentions
            yield from self._by_folder.get(str(PurePosixPath(path).parent), ())
            for word in set(re.findall(r"\w+", text)) & self._by_stem.keys():
                yield from self._by_stem[word]

    def _python_imports(self, path: str, source: bytes, words: set[str]) -> Iterator[str]:
        module = parse_python(source)
        if module is None or _STARTS_PROGRAMS.search(text_of(source)):
            yield from (f"{word}.__main__" for word in words)
        for node in ast.walk(module) if module else ():
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = path.split("/")[: -node.level] if node.level else []
                yield from (".".join(filter(None, [*package, node.module, alias.name])) for alias in node.names)

    def _javascript_files(self, path: str, specifier: str) -> Iterator[str]:
        if not specifier.startswith("."):  # a dependency, an alias such as `@/money`, or the package's own name
            if specifier.startswith(("@/", "~/", "#", "src/")):
                yield from self._by_stem.get(PurePosixPath(specifier.lstrip("#")).stem, ())
            for manifest in self._by_name.get("package.json", ()):
                if re.search(rf'"name"\s*:\s*"{re.escape(specifier)}"', text_of(self._sources[manifest])):
                    yield from self._javascript_files(manifest, ".")
            return
        base = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))
        stems = [base, posixpath.splitext(base)[0], f"{base}/index"]
        manifest_text = text_of(self._sources.get(posixpath.normpath(f"{base}/package.json")))
        stems += [f"{base}/{entry}" for entry in re.findall(r'"([^"]+)\.[cm]?[jt]s"', manifest_text)]
        options = (posixpath.normpath(stem + suffix) for stem in stems for suffix in ("", ".json", *JAVASCRIPT))
        yield from (option for option in options if option in self._sources)
