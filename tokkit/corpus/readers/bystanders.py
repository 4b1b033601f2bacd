"""Tells which files of a folder only stand beside the corpus."""

import json
import re
from pathlib import Path

from tokkit.corpus.readers.suffixes import FORMATS, format_suffix
from tokkit.errors import InputError

# What Spark, Hadoop and Hugging Face's datasets keep beside their data: files or folders.
_BOOKKEEPING = re.compile(
    r"_(temporary|SUCCESS|(common_|spark_)?metadata|delta_log|(committed|started)_\d+)"
    r"|dataset_(infos?|dict)\.json|cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow"
)
# Beside files that have fields, these describe the data. Elsewhere they may be the data.
_DESCRIPTION = re.compile(
    r"(read_?me|licen[cs]e|copying|copyright|notice|authors|changelog|citation|checksums?"
    r"|(md5|sha\d+)sums?)([-_.].*)?"
    r"|.*\.(md|rst|cff|bib|pdf|png|jpe?g|svg|py|ipynb|sh|ya?ml|toml|lock|crc|md5|sha\d+)",
    re.IGNORECASE,
)
_JSON_DESCRIPTION = re.compile(
    r"(state|(dataset[-_])?metadata|manifest|schema|config|info|stats|croissant|datapackage)\.json"
)

_OWN_NAME = re.compile(
    r".*\.(tokkit|counts|tiktoken|model|arpa|vec)"
    r"|(tokenizer(_config)?|special_tokens_map|added_tokens)\.json|chat_template\.jinja"
    r"|\d{5,}\.(ids|starts)\.npy(\.partial)?"
)
# How tokkit's files start, whatever their names.
_OWN_START = re.compile(
    rb'\{\s*"tokkit_(word_counts|packed)"'
    rb'|\{\s*"kind": "tokkit golden ids"'
    rb'|\{"version": \d+, "old_fingerprint"'
    rb'|\{\n "format": \d+,\n "(metadata|added_tokens|normalizers|splitters|model)"'
    rb'|\{\s*"version": ?"\d\.0",\s*"truncation"'
    rb"|\s*\\data\\\nngram 1="
    rb'|<!doctype html>\n<html lang="en">\n(.+\n){3}.+"default-src .none.; style-src'
)
_START_BYTES = 256
# A name that could be a corpus's -> the file beside it that shows it to be a tokenizer's.
_COMPANIONS = {
    "vocab.txt": "tokenizer_config.json",
    "vocab.json": "merges.txt",
    "merges.txt": "vocab.json",
}


def bystanders(files: list[Path], root: Path, *, whole_file: bool) -> set[Path]:
    """Those of `files`, which were found under `root`, that hold none of the corpus's texts."""
    found = {file for file in files if _is_bookkeeping(file, root) or _is_tokkits(file)}
    found |= _unlisted_shards(files)
    if whole_file:  # no file has fields, and a README is a text like any other
        return found
    others = [file for file in files if file not in found]
    descriptions = set(filter(_is_description, others))
    has_fields = any(format_suffix(file) in FORMATS for file in others if file not in descriptions)
    return found | descriptions if has_fields else found


def _unlisted_shards(files: list[Path]) -> set[Path]:
    """Arrow files that a folder from `save_to_disk` does not list, as an earlier save leaves."""
    shards = {file for file in files if file.suffix == ".arrow"}
    unlisted = set()
    for folder in {file.parent for file in shards}:
        try:
            state = json.loads((folder / "state.json").read_bytes())
            listed = {folder / entry["filename"] for entry in state["_data_files"]}
        except (OSError, ValueError, LookupError, TypeError):  # it is no such folder
            continue
        if missing := sorted(file for file in listed if not file.exists()):
            raise InputError(f"{missing[0]} is missing, though state.json lists it. Copy it again.")
        unlisted |= {file for file in shards if file.parent == folder} - listed
    return unlisted


def _is_bookkeeping(file: Path, root: Path) -> bool:
    return any(map(_BOOKKEEPING.fullmatch, file.parts[len(root.parts) :]))


def _is_description(file: Path) -> bool:
    pattern = _JSON_DESCRIPTION if format_suffix(file) in FORMATS else _DESCRIPTION
    return bool(pattern.fullmatch(file.name))


def _is_tokkits(file: Path) -> bool:
    """Whether it is a tokenizer, or something else that a command of tokkit writes."""
    companion = f"{file.stem}.model" if file.suffix == ".vocab" else _COMPANIONS.get(file.name)
    if _OWN_NAME.fullmatch(file.name) or (companion and file.with_name(companion).exists()):
        return True
    if file.suffix in (".bin", ".idx") and (file.parent / file.stem / "00000.ids.npy").exists():
        return True  # `pack --export` wrote it beside its folder
    if not file.is_file():  # a pipe can be read only once
        return False
    with file.open("rb") as stream:
        return bool(_OWN_START.match(stream.read(_START_BYTES)))
