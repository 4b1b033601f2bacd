"""Tells of the roles and chat template that saved files do not keep, whatever their format."""

import warnings
from dataclasses import replace
from pathlib import Path

from tokkit.contracts.difference import level_of_caller
from tokkit.contracts.format import Format, Written
from tokkit.errors import InputWarning
from tokkit.spec import Spec
from tokkit.storage.reading import Location, read_spec


def warn_of_lost_settings(spec: Spec, format: Format, target: Path, written: Written) -> None:
    """Call it once the files are in place, since those beside them may hold the settings."""
    if _keeps_all(format, target, written) or not target.is_file():  # a pipe cannot be read back
        return
    # Roles that the tokens' spellings give away come back with the tokens.
    if not spec.metadata or not _lost(spec, replace(spec, metadata={})):
        return
    try:
        with warnings.catch_warnings(action="ignore"):  # `save` has given those that matter
            reread = read_spec(Location(format, target), dict(written.load_options or {}))
    except Exception:  # a plugin that only writes may fail in any way, and the files are saved
        return
    if lost := _lost(spec, reread):
        warnings.warn(
            f"{target.name} does not keep these settings: {', '.join(lost)}. Set them again after "
            "loading it, or save a .tokkit file, or a folder in the format huggingface.",
            InputWarning,  # a program may treat DifferenceWarning as an error, to guard its ids
            stacklevel=level_of_caller(),
        )


def _keeps_all(format: Format, target: Path, written: Written) -> bool:
    """The usual ways to save are spared the time of reading back."""
    has_config = target.with_name("tokenizer_config.json") in written.files
    return format.name == "tokkit" or (format.applies_settings and has_config)


def _lost(spec: Spec, reread: Spec) -> list[str]:
    declared = spec.metadata.get("roles") or ()
    lost = sorted(role for role in declared if spec.roles.get(role) != reread.roles.get(role))
    template = spec.metadata.get("chat_template")
    if template and template != reread.metadata.get("chat_template"):
        lost.append("chat_template")
    return lost
