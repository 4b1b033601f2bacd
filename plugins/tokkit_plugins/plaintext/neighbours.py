"""Settings that another tokenizer left in a folder, and that would be read with a new file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tokkit import ConfigError, FormatError, Spec
from tokkit.plugin import losses
from tokkit_plugins.plaintext.settings import CONFIG, OLD_FILES, Settings


def require_agreement(
    path: Path,
    config: Mapping[str, Any],
    wanted: Spec,
    alone: Spec,
    read: Callable[[Settings], Spec],
) -> None:
    """Refuse to write `path` where the files that stay beside it would change its ids.

    `alone` is how it reads in an empty folder, and `read` reads it under any settings.
    """
    names = OLD_FILES if config else (CONFIG, *OLD_FILES)
    if not (staying := [name for name in names if path.with_name(name).is_file()]):
        return
    try:
        found = read(Settings.after_writing(path.parent, config))
        if _stages(found) == _stages(alone) and (_keeps(wanted, found) or _keeps(alone, found)):
            return
    except (ConfigError, FormatError):
        pass  # the settings do not even fit the vocabulary
    raise ConfigError(
        f"{path} would be loaded with the {' and '.join(staying)} beside it, which would change "
        "its ids. Save it in another folder, or remove those settings first."
    )


def _stages(spec: Spec) -> object:
    return spec.normalizers, spec.splitters, spec.model


def _keeps(spec: Spec, reread: Spec) -> bool:
    return all(difference.aspect != "ids" for difference in losses(spec, reread))
