"""Labelled prints: which file shows which finger, and their templates."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import joblib

from ridgeline.classifier.analysis import Analyzer, Print
from ridgeline.formats.folders import list_prints
from ridgeline.formats.manifest import read_manifest
from ridgeline.model import DEFAULT_MODEL, Model
from ridgeline.template import Template
from ridgeline_client.errors import BadInput, UnusablePrint

T = TypeVar("T")
R = TypeVar("R")
# Shows progress through some items, given their number and what is being done.
Track = Callable[[Iterable[Any], int, str], Iterable[Any]]

FOLDS = 2
LABELS = "labels.csv"
_NAME = re.compile(r"(?P<finger>(?P<person>[^_]+)(?:_.+)?)_[^_]+")
_SD4_NAME = re.compile(r"[fs](?P<finger>(?P<person>\d+)_\d+)")
_COMPETITION = re.compile(r"fvc\d{4}", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    path: Path
    database: str  # prints are compared within one
    person: str
    finger: str  # the same for all impressions of a finger
    ppi: float | None = None
    pattern: str | None = None
    second_pattern: str | None = None

    @property
    def population(self) -> str:
        """Databases of one population may hold the same finger, so they are never strangers."""
        return "sd4" if _SD4_NAME.fullmatch(self.path.stem) else self.competition or self.database

    @property
    def competition(self) -> str | None:
        """Its databases share their people, under different numbers."""
        competition = _COMPETITION.findall(str(self.path.absolute().parent))
        return competition[-1].lower() if competition else None

    @property
    def fold(self) -> int:
        """The fold that is not fitted on this print: by competition, or else by person."""
        return zlib.crc32((self.competition or self.person).encode()) % FOLDS


def untracked(items: Iterable[T], total: int, doing: str) -> Iterable[T]:
    return items


def read_labelled(path: str | PathLike[str]) -> list[Sample]:
    """The prints of a manifest, or of a folder and those below it, by database and file name.

    A folder's labels come from its `labels.csv`, or else from file names: FINGER_IMPRESSION,
    PERSON_FINGER_IMPRESSION, or NIST Special Database 4's.
    """
    path = Path(path)
    if not path.is_dir():
        return _listed(path, str(path))
    folders: dict[Path, list[Path]] = {}
    for file in map(Path, list_prints([str(path)]).files):
        folders.setdefault(file.parent, []).append(file)
    if not folders:
        raise BadInput(f"{path}: the folder holds no prints")
    samples: list[Sample] = []
    for folder, files in folders.items():
        labels = folder / LABELS
        samples += _listed(labels, str(folder)) if labels.exists() else map(_named, files)
    return samples


def _listed(manifest: Path, database: str) -> list[Sample]:
    samples = []
    for row in sorted(read_manifest(manifest).rows, key=lambda row: row.file):
        if row.error:
            raise row.error
        finger = f"{row.subject}_{row.position}"
        labels = row.ppi, row.pattern, row.second_pattern
        samples.append(Sample(Path(row.file), database, row.subject, finger, *labels))
    return samples


def _named(file: Path) -> Sample:
    name = _SD4_NAME.fullmatch(file.stem) or _NAME.fullmatch(file.stem)
    if not name:
        raise BadInput(
            f"{file}: the name does not say which finger this is; name files FINGER_IMPRESSION,"
            " such as 101_1.png, or give a manifest"
        )
    return Sample(file, str(file.parent), name["person"], name["finger"])


def in_parallel(
    work: Callable[[T], R], items: Sequence[T], doing: str, track: Track = untracked
) -> list[R]:
    """For work that releases the GIL."""
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        return list(track(pool.map(work, items), len(items), doing))


def extract_all(
    samples: Sequence[Sample], model: Model = DEFAULT_MODEL, track: Track = untracked
) -> list[Template | None]:
    """Each sample's template, with no position; None where the print is unusable."""
    analyzer = Analyzer(model)

    def extract(sample: Sample) -> Template | None:
        found = analyze_sample(analyzer, sample)
        return replace(found.template, position=0) if found else None

    return in_parallel(extract, samples, "Extracting", track)


def analyze_sample(analyzer: Analyzer, sample: Sample) -> Print | None:
    try:
        return analyzer.analyze(sample.path.read_bytes(), ppi=sample.ppi).prints[0]
    except UnusablePrint:
        return None
    except OSError as error:
        raise BadInput(f"{sample.path}: cannot read it: {error.strerror}") from error
    except BadInput as error:
        raise BadInput(f"{sample.path}: {error}") from error
