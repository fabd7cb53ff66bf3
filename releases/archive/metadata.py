"""What lets other tools load a release: the header of its Hugging Face card, and its Croissant 1.1 description."""

from collections.abc import Iterator
from typing import Any

from releases.archive import layout
from releases.archive.tables import FLAT_TABLES, SPLITS, TRACES, VIEWS, Kind, Table

Files = dict[str, dict[str, Any]]  # as the manifest lists them

_FEATURES: dict[Kind, dict[str, str]] = {
    "integer": {"dtype": "int64"},
    "number": {"dtype": "float64"},
    "boolean": {"dtype": "bool"},
    "integers": {"list": "int64"},
    "texts": {"list": "string"},
    "booleans": {"list": "bool"},
    "objects": {"list": "json"},
    "json": {"dtype": "json"},
}
_DATA_TYPES: dict[Kind, str] = {
    "integer": "sc:Integer",
    "integers": "sc:Integer",
    "number": "sc:Float",
    "boolean": "sc:Boolean",
    "booleans": "sc:Boolean",
}
_CROISSANT_TERMS = """arrayShape citeAs column containedIn equivalentProperty extract field fileProperty fileObject
fileSet format includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated
replace samplingRate separator source subField transform"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: {"@container": "@language"} for term in ("name", "description")},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}


def configurations(files: Files) -> Iterator[tuple[Table, dict[str, list[str]]]]:
    """Each table that has rows, with its files by split. Loaders refuse an empty file."""
    filled = [path for path, file in sorted(files.items()) if file.get("rows")]
    wanted = [(table, {"train": [layout.table_path(table.name)]}) for table in FLAT_TABLES]
    wanted.append((TRACES, {"train": [path for path in filled if path.startswith("data/traces/")]}))
    wanted += [(view, {split: [layout.view_path(view.name, split)] for split in SPLITS}) for view in VIEWS]
    for table, splits in wanted:
        if present := {split: paths for split, paths in splits.items() if paths and paths[0] in filled}:
            yield table, present


def row_counts(files: Files) -> list[tuple[Table, int]]:
    return [
        (table, sum(files[path]["rows"] for paths in splits.values() for path in paths))
        for table, splits in configurations(files)
    ]


def card_header(title: str, files: Files, *, is_simulated: bool) -> dict[str, Any]:
    tables = list(configurations(files))
    return {
        "pretty_name": title,
        "license": "other",
        "license_name": "client-agreement",
        "annotations_creators": ["machine-generated" if is_simulated else "expert-generated"],
        "task_categories": ["text-generation"],
        "tags": ["coding-agents", "agent-traces", "trl", *["synthetic"] * is_simulated],
        "configs": [
            {
                "config_name": table.name,
                "data_files": [{"split": split, "path": paths} for split, paths in splits.items()],
                **({"default": True} if table.name == "tasks" else {}),
            }
            for table, splits in tables
        ],
        # Stated, since a loader that guesses types from the first rows fails on a column that starts with nulls.
        "dataset_info": [
            {
                "config_name": table.name,
                "features": [
                    {"name": name, **_FEATURES.get(kind, {"dtype": "string"})} for name, kind in table.columns.items()
                ],
            }
            for table, _ in tables
        ],
    }


def croissant(release: dict[str, Any], files: Files, *, url: str) -> dict[str, Any]:
    """`release` is the manifest's entry of that name."""
    distribution, record_sets = [], []
    for table, splits in configurations(files):
        for split, paths in splits.items():
            distribution += [_file_object(path, files[path]) for path in paths]
            if table is not TRACES:  # ATIF is a format of its own, with no columns
                name = f"{table.name}_{split}" if table in VIEWS else table.name
                record_sets.append(_record_set(name, table, paths[0]))
    source = release["imported_from"]
    simulated = "Simulated for a demonstration: no real people, arms or judgments. " * release["is_simulated"]
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": ["http://mlcommons.org/croissant/1.1", "http://mlcommons.org/croissant/RAI/1.0"],
        "name": release["name"],
        "description": f"{simulated}Judgments of coding agents' work, from {release['title']}.",
        "version": f"{release['version']}.0.0",
        "datePublished": release["built_at"][:10],
        "license": "The agreement under which the client commissioned this work. Each task states its rights.",
        "citeAs": release["title"],
        "url": url,
        "creator": {"@type": "sc:Organization", "name": release["client"]},
        "rai:dataCollection": f"{simulated}Agents were run on software tasks, and each conversation was recorded.",
        "rai:dataAnnotationProtocol": f"Experts scored runs against {layout.RUBRIC}. Disagreements were adjudicated.",
        "rai:dataAnnotationPlatform": f"Imported into Jurybox from {source}" if source else "Jurybox",
        "rai:dataAnnotationAnalysis": f"{layout.QUALITY} holds agreement, every gate check and every waiver.",
        "rai:personalSensitiveInformation": "Experts appear as pseudonyms. Secrets and names are masked by pattern.",
        "rai:dataLimitations": f"{layout.REPORT} lists the limits of this release.",
        "distribution": distribution,
        "recordSet": record_sets,
    }


def _file_object(path: str, file: dict[str, Any]) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": path,
        "name": path,
        "contentUrl": path,
        "contentSize": f"{file['size']} B",
        "encodingFormat": "application/jsonlines",
        "sha256": file["sha256"],
    }


def _record_set(name: str, table: Table, path: str) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column}",
            "name": column,
            "dataType": _DATA_TYPES.get(kind, "sc:Text"),
            "source": {"fileObject": {"@id": path}, "extract": {"column": column}},
            **({"isArray": True, "arrayShape": "-1"} if "list" in _FEATURES.get(kind, {}) else {}),
        }
        for column, kind in table.columns.items()
        if kind != "objects"  # Croissant has no type for objects whose keys vary
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "description": table.about, "field": fields}
