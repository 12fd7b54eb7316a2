"""Comparing and searching templates. The kernels load only when they are asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ridgeline.matching.options import SCORINGS, Effort, Positions, Stopped, scoring_version
from ridgeline.matching.thresholds import identify_threshold, verify_threshold

if TYPE_CHECKING:
    from ridgeline.matching.matcher import Comparison, Matcher, PrintScore
    from ridgeline.matching.query import Terms

_HOMES = {
    "Comparison": "matcher",
    "Matcher": "matcher",
    "PrintScore": "matcher",
    "Terms": "query",
}

__all__ = [
    "SCORINGS",
    "Comparison",
    "Effort",
    "Matcher",
    "Positions",
    "PrintScore",
    "Stopped",
    "Terms",
    "identify_threshold",
    "scoring_version",
    "verify_threshold",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
