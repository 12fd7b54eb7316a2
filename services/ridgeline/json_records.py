"""The client's results as JSON records: what `--json` prints, and what the gateway answers."""

from base64 import b64encode
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ridgeline_client.errors import Duplicate, RidgelineError

if TYPE_CHECKING:
    from ridgeline_client.results import Candidate, Identification, Pair, Status, Verification

Record = dict[str, Any]


def record(result: Any, images: bool = False) -> Record:
    """A result's fields, rounded for reading, without templates and, unless asked, images."""

    def plain(fields: list[tuple[str, Any]]) -> Record:
        kept = {name: _rounded(value) for name, value in fields if not isinstance(value, bytes)}
        if images and (image := dict(fields).get("image")):
            kept["image"] = b64encode(image).decode()
        return kept

    return asdict(result, dict_factory=plain)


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


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return float(f"{value:.6g}") if isinstance(value, float) and value < 1e6 else value
