"""Self-hosted fingerprint identification.

Each function imports what it needs when first called, so that importing this package is quick.
"""

import os
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from ridgeline.classifier.analysis import Analyzer
    from ridgeline.embedded import EmbeddedGallery
    from ridgeline.matching import Matcher
    from ridgeline.model import Model
    from ridgeline.template import Template
    from ridgeline_client.inputs import Prints, Source

__all__ = ["compare", "extract", "extract_all", "open"]

# onnxruntime reads this as it is imported, and otherwise uploads usage data.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

ModelOrPath: TypeAlias = "Model | str | PathLike[str] | None"  # None for the shipped model


def extract(
    source: "Source", ppi: float | None = None, *, position: int = 0, model: ModelOrPath = None
) -> "Template":
    """The template of the one finger in a path, a file's bytes or an array of pixels."""
    from ridgeline_client.errors import BadInput
    from ridgeline_client.inputs import Scan

    template, *others = extract_all(Scan(source, position, ppi), model=model)
    if others:
        raise BadInput(f"the scan holds {len(others) + 1} prints; use ridgeline.extract_all")
    return template


def extract_all(prints: "Prints", *, model: ModelOrPath = None) -> "list[Template]":
    """The templates of every finger in one or more scans, such as slaps or a ten-print card."""
    from ridgeline.classifier.scans import read_scan
    from ridgeline_client.inputs import checked_arguments, scan_messages

    with checked_arguments():
        scans = scan_messages(prints)
    analyzer = _analyzer(_loaded(model))
    readings = [read_scan(analyzer, scan, scan.name, False) for scan in scans]
    return [template for reading in readings for template in reading.templates]


def compare(
    a: "Prints", b: "Prints", *, model: ModelOrPath = None, scoring: str = "default"
) -> float:
    """The score of two templates, files, or lists of one person's, at any angle.

    It is -10 log10 of the chance that strangers score as high: 60 is one in a million.
    """
    from ridgeline.template import Template

    model = _loaded(model)
    one, other = ([s] if isinstance(s, Template) else extract_all(s, model=model) for s in (a, b))
    return _matcher(model, scoring).compare(one, other).score


def open(
    directory: str | PathLike[str],
    *,
    gallery: str | None = None,
    model: ModelOrPath = None,
    scoring: str | None = None,
    threads: int | None = None,
) -> "EmbeddedGallery":
    """The gallery in a directory, which is made if need be, with the methods of a `Client`."""
    from ridgeline.embedded import EmbeddedGallery
    from ridgeline.runtime.settings import Settings

    data = Path(directory).absolute()
    settings = Settings.load(
        data=data,
        snapshots=data / "snapshots",
        scoring=scoring,
        cores=threads,
        shard=0,
        shard_count=1,
    )
    return EmbeddedGallery(settings, _loaded(model or settings.model), gallery)


def _loaded(model: ModelOrPath) -> "Model":
    from ridgeline.model import Model, load_model

    return model if isinstance(model, Model) else load_model(model)


@lru_cache(1)
def _analyzer(model: "Model") -> "Analyzer":
    from ridgeline.classifier.analysis import Analyzer

    return Analyzer(model)


@lru_cache(1)
def _matcher(model: "Model", scoring: str) -> "Matcher":
    from ridgeline.matching import Matcher

    return Matcher(model, scoring)
