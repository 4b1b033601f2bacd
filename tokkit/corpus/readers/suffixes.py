"""What a file's name tells of its format."""

from pathlib import Path

from tokkit.corpus.readers import archives

FORMATS = {
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
"""The suffixes of files that have fields."""


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `a.CSV.gz`."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in archives.SUFFIXES else name.suffix
