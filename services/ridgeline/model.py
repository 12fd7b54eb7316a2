"""Model files: named sections of plain arrays, which run no code on loading.

A file holds any of the sections, and the shipped model supplies the rest.
"""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgeline_client.errors import BadInput

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "models"

Section = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Model:
    """Its sections are named as the files in SHIPPED are."""

    own: Mapping[str, Section]

    def __getitem__(self, name: str) -> Section:
        return self.own[name] if name in self.own else _shipped(name)

    def digest(self, *names: str) -> int:
        """A 32-bit version of these sections' content."""
        content = hashlib.sha256()
        for name in names:
            for key, array in sorted(self[name].items()):
                content.update(key.encode() + array.tobytes())
        return int.from_bytes(content.digest()[:4])

    def replacing(self, **sections: Section) -> "Model":
        return Model({**self.own, **sections})

    def to_bytes(self) -> bytes:
        """A file of the sections that are not the shipped model's."""
        arrays: dict[str, Any] = {
            f"{name}/{key}": array for name, part in self.own.items() for key, array in part.items()
        }
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
        return file.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.to_bytes())


DEFAULT_MODEL = Model({})


def load_model(path: str | PathLike[str] | None = None) -> Model:
    """The model in a file, or the shipped one."""
    if path is None:
        return DEFAULT_MODEL
    sections: dict[str, dict[str, NDArray[Any]]] = {}
    try:
        with np.load(path, allow_pickle=False) as file:
            version = int(file["format_version"])
            for entry in file:
                name, slash, key = entry.partition("/")
                if slash:
                    sections.setdefault(name, {})[key] = file[entry]
    except OSError as error:
        raise BadInput(f"{path}: cannot read the model: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise BadInput(f"{path}: not a Ridgeline model file, or a damaged one") from error
    if version != FORMAT_VERSION:
        raise BadInput(f"{path}: the model has format version {version}; upgrade Ridgeline")
    return Model(sections)


@cache
def _shipped(name: str) -> Section:
    return load_model(SHIPPED / f"{name}.npz").own[name]
