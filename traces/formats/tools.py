"""What a tool call does, told from its name and arguments. Agents borrow each other's tools, so one table serves."""

import re
import shlex
from typing import Any

from traces.formats import diffs
from traces.formats.model import ToolCall, ToolKind
from traces.formats.values import Record, decoded, first_string, integer, mappings, sequence, string

NAMES = {
    ToolKind.SHELL: """bash bashcommand bashsession shell shellcommand localshell execcommand containerexec writestdin
        runshellcommand executebash executecommand runcommand runcommands runinterminal runterminalcmd
        runterminalcommand terminal powershell run runipython executeipythoncell python""",
    ToolKind.READ: "read readfile readfiles readmanyfiles view viewfile viewimage open notebookread",
    ToolKind.EDIT: """edit multiedit write writefile writetofile createfile create editfile editor replace insert
        strreplace searchreplace searchandreplace replaceinfile replacestring replacestringinfile applydiff applypatch
        multireplacestringinfile inserteditintofile insertcontent patch notebookedit deletefile strreplaceeditor
        strreplacebasededittool fileeditor texteditor""",
    ToolKind.SEARCH: """grep glob ls list listdir listdirectory listfiles find findfile findfiles findtextinfiles
        filesearch globfilesearch grepsearch ripgreprawsearch searchfile searchfiles searchdir searchfilecontent
        searchcodebase codebasesearch semanticsearch codesearch listcodedefinitionnames websearch googlewebsearch""",
}
KINDS = {name: kind for kind, names in NAMES.items() for name in names.split()}

PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "target_file", "filename", "notebook_path")
COMMAND_KEYS = ("command", "cmd", "commands", "keystrokes", "code", "chars", "input")
QUERY_KEYS = ("pattern", "query", "regex", "search_term", "glob_pattern", "file_name")
FOLDER_KEYS = ("path", "dir_path", "target_directory", "dir")
TOPIC_KEYS = ("url", "description", "query", "question", "skill", "name")
OLD_KEYS = ("old_string", "oldString", "old_str", "old_text", "oldText", "search")
NEW_KEYS = ("new_string", "newString", "new_str", "new_text", "newText", "replace", "insert_text", "new_source")
CONTENT_KEYS = ("content", "file_text", "contents", "text", "code", "code_edit")


def describe_call(name: str, arguments: Any, call_id: str = "") -> ToolCall:
    arguments = decoded(arguments)
    if not isinstance(arguments, dict):
        arguments = {} if arguments in (None, "") else {"input": arguments}
    plain_name = re.sub(r"^(copilot_|functions\.)|_v\d$|[_.-]", "", name.lower())
    call = ToolCall(name or "unknown", KINDS.get(plain_name, ToolKind.OTHER), call_id or None, arguments)
    if call.kind is ToolKind.EDIT and arguments.get("command") == "view":
        call.kind = ToolKind.READ
    if call.kind is ToolKind.SHELL:
        call.subject = _command(arguments)
        if call.subject.startswith(("apply_patch", "applypatch")) and "*** Begin Patch" in call.subject:
            call.kind = ToolKind.EDIT
            call.paths, call.diff = diffs.from_patch(call.subject)
    elif call.kind is ToolKind.SEARCH:
        call.subject = first_string(arguments, *QUERY_KEYS, *FOLDER_KEYS, "url")
    elif call.kind is ToolKind.READ:
        call.paths = _paths(arguments)
    elif call.kind is ToolKind.EDIT:
        call.paths, call.diff = _edit(arguments)
    else:
        call.subject = first_string(arguments, *TOPIC_KEYS)
    if call.paths:
        call.subject = ", ".join(call.paths)
    return call


def _command(arguments: Record) -> str:
    words = [word for key in ("command", "cmd") for word in sequence(arguments, key) if isinstance(word, str)]
    if len(words) == 3 and words[1] in ("-lc", "-c", "-Command"):
        return words[2]
    several = [command for command in sequence(arguments, "commands") if isinstance(command, str)]
    return shlex.join(words) or "\n".join(several) or first_string(arguments, *COMMAND_KEYS)


def _paths(arguments: Record) -> list[str]:
    entries = [arguments]
    for key in ("files", "paths", "file_paths", "replacements"):
        entries += [entry if isinstance(entry, dict) else {"path": entry} for entry in sequence(arguments, key)]
    return list(dict.fromkeys(path for entry in entries if (path := first_string(entry, *PATH_KEYS))))


def _edit(arguments: Record) -> tuple[list[str], str]:
    patch = first_string(arguments, "input", "patch", "patchText", "diff")
    if diffs.PATCH_FILE.search(patch):
        return diffs.from_patch(patch)
    paths = _paths(arguments)
    path = paths[0] if paths else ""
    if patch:
        return paths, diffs.file_diff(path, diffs.search_and_replace(patch) or diffs.hunks_in(patch))
    hunks: dict[str, list[str]] = {}
    for edit in mappings(arguments, "edits") or mappings(arguments, "replacements") or [arguments]:
        old, new = first_string(edit, *OLD_KEYS), first_string(edit, *NEW_KEYS)
        if old or new:
            start = max(integer(edit, "insert_line") or 0, 0) + 1
            hunks.setdefault(first_string(edit, *PATH_KEYS) or path, []).append(diffs.replacement(old, new, start))
    if hunks:
        return paths, "".join(diffs.file_diff(name, changes) for name, changes in hunks.items())
    key = next((key for key in CONTENT_KEYS if string(arguments, key)), None)
    if key in ("code", "code_edit", "text") or (key and "line" in arguments):  # a fragment, not the whole file
        return paths, diffs.file_diff(path, [diffs.replacement("", string(arguments, key or ""))])
    return paths, diffs.written(path, arguments[key]) if key else ""
