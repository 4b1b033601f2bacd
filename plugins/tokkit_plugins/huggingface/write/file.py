"""A spec as a version 1.0 tokenizer.json, which both generations and transformers read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tokkit import Spec
from tokkit.plugin import (
    Difference,
    ModelFolder,
    WriteRequest,
    Written,
    folder_differences,
    settings_files,
    without_sentencepiece_stages,
)
from tokkit_plugins.huggingface.byte_guard import guard_for, needs_guard
from tokkit_plugins.huggingface.differences import differences_of
from tokkit_plugins.huggingface.generations import OLD, Generation, spelling
from tokkit_plugins.huggingface.scores import spell
from tokkit_plugins.huggingface.write.model import write_model
from tokkit_plugins.huggingface.write.stages import (
    refuse,
    write_decoders,
    write_normalizers,
    write_splitters,
    write_template,
)

_TOKEN_KEYS = ("id", "content", "single_word", "lstrip", "rstrip", "normalized", "special")
_quote = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Translation:
    """A spec in the library's terms."""

    spec: Spec
    """The nearest spec that needs only stages which the library has."""
    document: dict[str, Any]
    differences: list[Difference]


def translate(original: Spec, generation: Generation) -> Translation:
    spec, differences = without_sentencepiece_stages(original)
    for token in spec.added_tokens:
        if not spelling(spec, token):
            refuse(f"the added token {token.content!r}, of which the normalizers leave nothing")
    guard = guard_for(spec.model) if needs_guard(spec.model) else None
    splitters = spec.splitters if guard is None else (*spec.splitters, guard)
    document = {
        "version": "1.0",
        "truncation": spec.metadata.get("truncation"),
        "padding": spec.metadata.get("padding"),
        "added_tokens": [
            {key: getattr(token, key) for key in _TOKEN_KEYS} for token in spec.added_tokens
        ],
        "normalizer": write_normalizers(spec.normalizers, generation),
        "pre_tokenizer": write_splitters(splitters, generation),
        "post_processor": write_template(spec),
        "decoder": write_decoders(spec.decoders, generation),
        "model": write_model(spec),
    }
    return Translation(spec, document, [*differences, *differences_of(spec, generation)])


def write_files(request: WriteRequest) -> Written:
    translation = translate(request.spec, OLD)
    spec, path, differences = translation.spec, request.path, translation.differences
    # A model's own class would rebuild the pipeline.
    generic = {"tokenizer_class": "PreTrainedTokenizerFast"}
    files = settings_files(spec, path.parent, generic) if request.is_folder else {}
    if path.name == "tokenizer.json":
        differences = [*differences, *folder_differences(spec, ModelFolder(path.parent, files))]
    files[path] = render(translation.document).encode()
    return Written(files=files, differences=differences)


def render(document: dict[str, Any]) -> str:
    """The file's text: one piece or merge a line, and each score spelled to be read back as is."""
    model = document["model"]
    fields = {key: _quote(value) for key, value in model.items() if key not in ("vocab", "merges")}
    if isinstance(model["vocab"], dict):
        entries = [f"{_quote(piece)}: {token}" for piece, token in model["vocab"].items()]
        fields["vocab"] = _block("{}", entries, 2)
    else:
        entries = [f"[{_quote(piece)}, {spell(score)}]" for piece, score in model["vocab"]]
        fields["vocab"] = _block("[]", entries, 2)
    if "merges" in model:
        fields["merges"] = _block(
            "[]", (f"[{_quote(a)}, {_quote(b)}]" for a, b in model["merges"]), 2
        )
    sections = {
        key: json.dumps(value, ensure_ascii=False, indent=2).replace("\n", "\n  ")
        for key, value in document.items()
        if key != "model"
    }
    sections["model"] = _block("{}", (f'"{key}": {text}' for key, text in fields.items()), 1)
    return _block("{}", (f'"{key}": {text}' for key, text in sections.items()), 0) + "\n"


def _block(brackets: str, items: Iterable[str], depth: int) -> str:
    margin = "\n" + "  " * depth
    return f"{brackets[0]}{margin}  {f',{margin}  '.join(items)}{margin}{brackets[1]}"
