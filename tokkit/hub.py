"""Fetches a tokenizer's files from the Hugging Face Hub, through huggingface_hub and its cache."""

from collections.abc import Iterable
from pathlib import Path

from tokkit.contracts.format import Format
from tokkit.errors import ConfigError, FormatError
from tokkit.forking import fork_guard

SCHEME = "hf://"

_COMPANIONS = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "additional_chat_templates/*.jinja",
)
_GENERAL_SUFFIXES = (".json", ".txt")


def fetch(address: str, formats: Iterable[Format]) -> Path:
    """A local folder with the files of the first of `formats` that the repository holds."""
    repository, has_revision, revision = address.removeprefix(SCHEME).rstrip("/").partition("@")
    if not repository or repository.count("/") > 1 or (has_revision and not revision):
        raise ConfigError(f"Expected {SCHEME}org/name or {SCHEME}org/name@revision, not {address}.")
    folder = None
    for batch in _batches(formats):
        patterns = [pattern for format in batch for pattern in _patterns(format)]
        # A cache folder is named after its commit, so later files come from the same one.
        commit = revision or None if folder is None else folder.name
        folder = _download(address, repository, commit, [*patterns, *_COMPANIONS])
        if any(format.find(folder) for format in batch):
            return folder
    raise FormatError(f"{address} holds no tokenizer file. Is the tokenizer in another repository?")


def _batches(formats: Iterable[Format]) -> list[list[Format]]:
    """Most repositories have a tokenizer.json, so one request serves up to that format."""
    ranked = sorted(formats, key=lambda format: format.folder_rank)
    usual = next((i + 1 for i, f in enumerate(ranked) if "tokenizer.json" in f.file_names), 1)
    return [ranked[:usual], *([format] for format in ranked[usual:])]


def _patterns(format: Format) -> list[str]:
    by_suffix = [f"*{suffix}" for suffix in format.suffixes if suffix not in _GENERAL_SUFFIXES]
    # config.json names the kind of model, which tells how a bare vocabulary is used.
    is_bare = not {"vocab.json", "vocab.txt"}.isdisjoint(format.file_names)
    return [*format.file_names, *by_suffix, *["config.json"] * is_bare]


def _download(address: str, repository: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    class NoBar(tqdm):
        def __init__(self, *args: object, **options: object) -> None:
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

    in_subfolders = [f"*/{pattern}" for pattern in patterns if pattern.startswith("*")]
    try:
        return Path(
            fork_guard(snapshot_download)(
                repository,
                revision=revision,
                allow_patterns=patterns,
                ignore_patterns=in_subfolders,
                tqdm_class=NoBar,
            )
        )
    except errors.HFValidationError as error:
        raise ConfigError(f"{address} is not a repository's name. {error}") from None
    except errors.GatedRepoError:
        problem = "is gated. Accept its terms on its page, then run `hf auth login`."
    except errors.RepositoryNotFoundError:
        problem = "was not found. Check the name; for a private one, run `hf auth login`."
    except errors.RevisionNotFoundError:
        problem = f"has no revision {revision!r}. Give a branch, a tag or a commit."
    except errors.LocalEntryNotFoundError as error:
        cause = _first_line(error.__cause__ or "HF_HUB_OFFLINE is set")
        problem = f"is not in the cache, and could not be downloaded ({cause})."
    except Exception as error:  # the HTTP client's own errors pass through huggingface_hub
        problem = f"could not be downloaded ({_first_line(error)})."
    raise FormatError(f"{address} {problem}")


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
