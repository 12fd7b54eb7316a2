"""Ten-print cards of which only the classes are known."""

from os import PathLike

import numpy as np

from ridgeline.formats.positions import parse_class
from ridgeline.formats.sheets import read_sheet
from ridgeline.patterns.bins import ABSENT, POSITIONS, SYMBOLS, keys_of
from ridgeline.patterns.frequencies import Frequencies
from ridgeline_client.errors import BadInput

CARD_COLUMNS = [f"f{position}" for position in range(1, POSITIONS + 1)]
SCAR = ("s", "scar")


def read_cards(path: str | PathLike[str]) -> Frequencies:
    """Count a sheet with a person's classes in columns f1 to f10. Scarred cards are left out."""
    cards = []
    for line in read_sheet(path, CARD_COLUMNS).lines:
        cells = [line.cells.get(column, "") for column in CARD_COLUMNS]
        if not any(cell.lower() in SCAR for cell in cells):
            try:
                if line.overlong:
                    raise BadInput("more cells than the header has")
                cards.append([SYMBOLS.index(parse_class(c) or SYMBOLS[ABSENT]) for c in cells])
            except BadInput as error:
                raise BadInput(f"{path}, line {line.number}: {error}") from error
    if not cards:
        raise BadInput(f"{path}: the sheet lists no cards")
    return Frequencies(*np.unique(keys_of(cards), return_counts=True))
