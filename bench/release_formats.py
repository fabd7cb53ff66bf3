"""Checks releases with the libraries that clients use. They are heavy, so they get a venv of their own:

    python -m venv /tmp/formats && /tmp/formats/bin/pip install datasets mlcroissant trl
    /tmp/formats/bin/python bench/release_formats.py RELEASE.zip ...

It needs no network and no model. It exits with 1 at the first thing that is wrong.
"""

import json
import os
import sys
import tempfile
import zipfile
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

os.environ |= {"HF_HUB_OFFLINE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

import datasets
import mlcroissant
import pyarrow.parquet
import tokenizers
import transformers
import trl.data_utils

Row = dict[str, Any]


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"Failed: {problem}")


def lines_of(paths: list[Path]) -> list[Row]:
    return [json.loads(line) for path in sorted(paths) for line in path.read_bytes().splitlines()]


def written_rows(folder: Path, name: str, split: str) -> list[Row]:
    patterns = (f"data/{name}.jsonl", f"data/{name}/*.jsonl", f"training/{name}/{split}.jsonl")
    return lines_of([path for pattern in patterns for path in folder.glob(pattern)])


def rounded(rows: list[Row]) -> list[Row]:
    """Inside a JSON column, `datasets` can change a float's last bit: 0.416 comes back as 0.41600000000000004."""
    return json.loads(json.dumps(rows), parse_float=lambda text: round(float(text), 9))


def check_loading(folder: Path, cache: Path) -> dict[str, list[Row]]:
    """Each configuration must load, and give back the rows that were written."""
    loaded: dict[str, list[Row]] = {}
    for name in datasets.get_dataset_config_names(str(folder)):
        for split, dataset in datasets.load_dataset(str(folder), name, cache_dir=str(cache)).items():
            rows, written = list(dataset), written_rows(folder, name, split)
            expected = [dict.fromkeys(dataset.features) | row for row in written]
            require(rounded(rows) == rounded(expected), f"{name} loads differently")
            loaded.setdefault(name, []).extend(rows)
    for path in folder.glob("parquet/*.parquet"):
        rows = pyarrow.parquet.read_table(path).to_pylist()
        require(rounded(rows) == rounded(loaded.get(path.stem, [])), f"{path.name} differs from its JSON lines")
    return loaded


def chat_tokenizer() -> Any:
    """No vocabulary, but TRL's copy of a real template, which renders tools, calls and reasoning."""
    empty = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    template = files("trl").joinpath("chat_templates/qwen3.jinja").read_text(encoding="utf-8")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=empty, chat_template=template)


def check_training_views(loaded: dict[str, list[Row]]) -> None:
    tokenizer = chat_tokenizer()
    views = {"sft": {"messages": "text"}, "preference": {"chosen": "chosen", "rejected": "rejected"}}
    for name, columns in (views | {"unpaired": {"completion": "completion"}}).items():
        for row in loaded.get(name, []):
            require(trl.data_utils.is_conversational(row), f"a row of {name} is not conversational")
            rendered = trl.data_utils.apply_chat_template(row, tokenizer, tools=row["tools"])
            for column, output in columns.items():
                calls = sum(len(message.get("tool_calls", [])) for message in row[column])
                require(rendered[output].count("</tool_call>") >= calls, f"a row of {name} lost a tool call")
    if pairs := loaded.get("preference"):
        sides = [{key: json.dumps(row[key]) for key in ("prompt", "chosen", "rejected")} for row in pairs]
        unpaired = trl.data_utils.unpair_preference_dataset(datasets.Dataset.from_list(sides))
        require(len(unpaired) == 2 * len(pairs), "the pairs do not unpair")
    for row in loaded.get("stepwise", []):  # TRL has no check for this shape, so this follows its documentation
        require(not trl.data_utils.is_conversational(row), "a row of stepwise holds messages")
        require(0 < len(row["completions"]) == len(row["labels"]), "a row of stepwise lacks a label")


def check_croissant(folder: Path) -> int:
    """Validate it, then read every record set through it, which also checks the files' sums."""
    dataset = mlcroissant.Dataset(jsonld=folder / "croissant.json")
    issues = dataset.metadata.issues
    require(not issues.errors and not issues.warnings, issues.report())
    for record_set in dataset.metadata.record_sets:
        written = lines_of([folder / record_set.fields[0].source.file_object])
        require(
            sum(1 for _ in dataset.records(record_set.uuid)) == len(written), f"{record_set.uuid} reads differently"
        )
    return len(dataset.metadata.record_sets)


def main() -> None:
    require(sys.argv[1:], "name at least one release's ZIP")
    print(", ".join(f"{name} {version(name)}" for name in ("datasets", "trl", "mlcroissant")))
    for archive in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(archive) as packed:
            folder = Path(scratch, "release")
            packed.extractall(folder)
            loaded = check_loading(folder, Path(scratch, "cache"))
            check_training_views(loaded)
            record_sets = check_croissant(folder)
        print(f"{archive.name}: {len(loaded)} configurations and {record_sets} Croissant record sets are right")
        print("  " + ", ".join(f"{name} {len(rows):,}" for name, rows in loaded.items()))


if __name__ == "__main__":
    main()
