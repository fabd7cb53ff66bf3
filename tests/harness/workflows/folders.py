"""A workflow that is quick to run. Each of its three stages must add its own name to what the one before wrote."""

import io
import zipfile

NAMES = ("one", "two", "three")
MANIFEST = """
name = "{name}"

[defaults]
grader = "sh /workflow/grader/grade.sh {{stage}}"
budget = {{ seconds = 20, tokens = 1000, cost_usd = 1 }}
"""
GRADER = 'if cmp -s "out/$1" "/workflow/reference/out/$1"; then echo 100; else echo "$1 differs"; echo 10; fi'
SOLVE = (
    "mkdir -p out; case {stage} in two) cat out/one;; three) cat out/two;; esac > out/{stage}; "
    "echo {stage} >> out/{stage}"
)


def files(name="chain", **changes):
    stages = "".join(
        f'\n[[stages]]\nname = "{stage}"\nprompt = "prompt.md"\noutputs = ["out/{stage}"]\nweight = {weight}\n'
        for weight, stage in enumerate(NAMES, 1)
    )
    references = {f"reference/out/{stage}": "\n".join(NAMES[:n]) + "\n" for n, stage in enumerate(NAMES, 1)}
    own = {
        "workflow.toml": MANIFEST.format(name=name) + stages,
        "prompt.md": "Add your name.",
        "grader/grade.sh": GRADER,
    }
    return own | references | {"workspace/README": "Start here."} | changes


def write(folder, contents=None):
    for name, content in (contents or files()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(contents=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (contents or files()).items():
            archive.writestr(name, content)
    file.seek(0)
    file.name = "workflow.zip"
    return file


def agent(**afterwards):
    """A command that solves each stage, and then runs the script given under that stage's name."""
    cases = " ".join(f"{stage}) {script};;" for stage, script in afterwards.items())
    return f"sh -c '{SOLVE}; case {{stage}} in {cases} esac'"
