"""The client's results as JSON records: what `--json` prints, and what the gateway answers."""

from base64 import b64encode
from dataclasses import is_dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ridgeline_client.errors import Duplicate, RidgelineError

if TYPE_CHECKING:
    from ridgeline_client.results import Candidate, Identification, Pair, Status, Verification

Record = dict[str, Any]


def record(result: Any, images: bool = False) -> Record:
    """A result's fields, rounded for reading, without templates and, unless asked, images."""
    fields: Record = {}
    for name, value in vars(result).items():
        if not isinstance(value, bytes):
            fields[name] = _plain(value, images)
        elif images and value and name == "image":
            fields[name] = b64encode(value).decode()
    return fields


def identification_record(probe: str, found: "Identification") -> Record:
    fields = record(found) | {"candidates": [_candidate_record(c) for c in found.candidates]}
    for explored in fields["rounds"]:
        del explored["candidates"]
    return {"probe": probe, **fields}


def verification_record(probe: str, subject: str, found: "Verification") -> Record:
    candidate = _candidate_record(found.candidate)
    about = {"probe": probe, "subject": subject}
    return about | record(found) | {"score": candidate["score"], "candidate": candidate}


def status_record(found: "Status") -> Record:
    fields = record(found)
    del fields["bins"]
    return fields | record(found.gallery) | {"gallery": found.gallery.name}


def pair_record(pair: "Pair") -> Record:
    notes = {"notes": pair.notes} if pair.notes else {}
    return {
        "subjects": [pair.first, pair.second],
        "score": round(pair.score, 1),
        "case": pair.case,
        **notes,
    }


def audit_record(entry: Record) -> Record:
    return entry | {"at": local_time(entry["at"])}


def error_record(error: RidgelineError) -> Record:
    fields: Record = {"error": str(error), "type": type(error).__name__}
    if isinstance(error, Duplicate):
        fields |= {"duplicate_of": error.subject, "score": round(error.score, 1)}
    return fields


def local_time(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time).astimezone().isoformat(timespec="seconds")


def _candidate_record(candidate: "Candidate") -> Record:
    return {name: value for name, value in record(candidate).items() if value not in ({}, ())}


def _plain(value: Any, images: bool) -> Any:
    if isinstance(value, int | str):
        return value
    if isinstance(value, float):
        return float(f"{value:.6g}") if value < 1e6 else value
    if isinstance(value, dict):
        return {key: _plain(item, images) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return tuple(_plain(item, images) for item in value)
    return record(value, images) if is_dataclass(value) else value
