"""Where things are in an archive. Clients' scripts rely on these names, so a change needs a new format version."""

FORMAT = "jurybox-release"
BUNDLE_FORMAT = "jurybox-bundle"  # a quarter's releases, signed in the same way
FORMAT_VERSION = 1

MANIFEST = "manifest.json"
SIGNATURE = "manifest.sig"
PUBLIC_KEY = "public-key.pem"
CHECKSUMS = "SHA256SUMS"
CARD = "README.md"
CROISSANT = "croissant.json"
REPORT = "report.html"
QUALITY = "quality.json"
TREND_REPORT = "trend-report.html"
RUBRIC = "data/rubric.json"

# The ZIP's comment is this and the SHA-256 of every byte before it. It covers what lies between the files.
SEAL_PREFIX = b"jurybox-sha256:"
SEAL_LENGTH = len(SEAL_PREFIX) + 64


def table_path(table: str) -> str:
    return f"data/{table}.jsonl"


def traces_path(part: int) -> str:
    return f"data/traces/part-{part:05}.jsonl"


def view_path(view: str, split: str) -> str:
    return f"training/{view}/{split}.jsonl"


def csv_path(table: str) -> str:
    return f"csv/{table}.csv"


def parquet_path(table: str) -> str:
    return f"parquet/{table}.parquet"
