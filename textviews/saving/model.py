"""A model's folder: ``model.json``, and the archive of arrays that it names."""

from __future__ import annotations

import json
import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from textviews._utils.addresses import check_path
from textviews._utils.version import __version__
from textviews.errors import InputError
from textviews.saving.archive import DAMAGE, flatten, open_arrays, restore, write_arrays
from textviews.saving.atomic import replacing, restrict
from textviews.saving.migration import from_format_1, from_format_2

FORMAT = "textviews-model"
# Raise this, and migrate, when a stored field changes its meaning or tokens come out differently.
FORMAT_VERSION = 3
MANIFEST = "model.json"


def write_model(path: str | os.PathLike[str], parts: Mapping[str, Any]) -> None:
    """Replace the model in ``path`` whole: the manifest, written last, names the new archive."""
    folder = check_model_folder(path)
    archive = folder / f"arrays-{secrets.token_hex(4)}.npz"
    arrays: dict[str, np.ndarray] = {}
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "archive": archive.name,
        **{name: flatten(part, name, arrays) for name, part in parts.items()},
    }
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        restrict(folder)
    write_arrays(archive, arrays)
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n", "utf-8")
    for old in set(folder.glob(f"arrays-{'[0-9a-f]' * 8}.npz")) - {archive}:
        old.unlink(missing_ok=True)


def read_model(
    path: str | os.PathLike[str], names: Sequence[str], trusted: Sequence[str]
) -> list[Any]:
    """Return the named parts of a model of this format or an earlier one."""
    check_path("The model", path)
    folder = Path(path)
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} has no {MANIFEST}: name a folder that a model was saved to.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = _version(folder, manifest)
        with open_arrays(folder / Path(manifest["archive"]).name) as arrays:
            layout = from_format_1(arrays) if version == 1 else manifest
            layout = from_format_2(layout) if version == 2 else layout
            return [restore(layout[name], arrays, trusted) for name in names]
    except InputError:
        raise
    except (FileNotFoundError, *DAMAGE) as error:
        raise InputError(f"The model in {folder} is damaged ({error}): save it again.") from error


def check_model_folder(path: str | os.PathLike[str]) -> Path:
    """Refuse a place where saving a model would overwrite something that is not one."""
    check_path("The model", path)
    folder, manifest = Path(path), Path(path, MANIFEST)
    if folder.is_file():
        raise InputError(f"{folder} is a file, but a model is a folder: choose another name.")
    if manifest.exists() and f'"{FORMAT}"'.encode() not in manifest.read_bytes():
        raise InputError(f"{folder} holds another program's {MANIFEST}: choose another folder.")
    return folder


def _version(folder: Path, manifest: Any) -> int:
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{folder} holds another program's {MANIFEST}, not a textviews model.")
    version = manifest.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(
            f"{folder} is in an unknown model format, {version!r}, which no textviews reads: "
            "fit and save the model again."
        )
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder} is in model format {version}, and this textviews reads formats 1 to "
            f"{FORMAT_VERSION}: upgrade textviews."
        )
    return version
