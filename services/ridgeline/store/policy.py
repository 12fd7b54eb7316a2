"""The rules that a gallery holds its callers to."""

from dataclasses import dataclass

from ridgeline.matching.thresholds import DEFAULT_FMR, DEFAULT_FPIR
from ridgeline_client.errors import BadInput


@dataclass(frozen=True, slots=True)
class Policy:
    """Each field is a column of the gallery's row."""

    keep_images: bool = False
    require_check: bool = False  # every new print goes through checked enrolment
    min_quality: int = 0  # of a print that is enrolled
    max_fmr: float = DEFAULT_FMR  # the loosest rates that a caller other than an admin may ask for
    max_fpir: float = DEFAULT_FPIR
    hold_duplicates: bool = False  # check every new print, and hold whom the check would refuse

    @property
    def checks_everyone(self) -> bool:
        return self.require_check or self.hold_duplicates

    def __post_init__(self) -> None:
        if not 0 <= self.min_quality <= 100:
            raise BadInput(f"min_quality must be from 0 to 100, not {self.min_quality}")
        for name, rate in ("max_fmr", self.max_fmr), ("max_fpir", self.max_fpir):
            if not 0 < rate < 1:
                raise BadInput(f"{name} must be above 0 and below 1, not {rate:g}")
