"""The options that commands share, alone and in groups."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from ridgeline.cli.output import Output, counted
from ridgeline.formats.folders import list_prints
from ridgeline.formats.limits import MAX_PPI, MIN_PPI
from ridgeline.formats.positions import parse_position
from ridgeline_client.errors import BadInput, NotFound
from ridgeline_client.texts import is_inline

if TYPE_CHECKING:
    from ridgeline_client import Scan
    from ridgeline_client.client import BlockingGallery

Paths = Annotated[list[str], Argument(metavar="PATH...", help="Files of prints, or folders.")]
Subject = Annotated[str, Argument(metavar="SUBJECT")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line, and nothing else.")]
Gallery = Annotated[
    str | None, Option(metavar="NAME", help="By default $RIDGELINE_GALLERY, or 'default'.")
]
Force = Annotated[bool, Option("--force", help="Replace the output file if it exists.")]
ModelFile = Annotated[
    Path | None,
    Option("--model", metavar="FILE", help="A model file, in place of the shipped one."),
]
Scoring = Annotated[
    str | None, Option(metavar="NAME", help="A published MCC variant, such as bit-8-lss-r.")
]
Ppi = Annotated[
    float | None,
    Option("--ppi", min=MIN_PPI, max=MAX_PPI, metavar="PPI", help="The scanner's resolution."),
]
Effort = Annotated[
    Literal["fast", "default", "thorough", "exact"] | None, Option(help="How deep to search.")
]
Positions = Annotated[
    Literal["prefer-own", "own", "swapped-hands", "any"] | None,
    Option(help="Which fingers one of known position is compared with; all by default."),
]
Rotation = Annotated[
    float | None,
    Option(min=0, max=180, metavar="DEGREES", help="How far prints may be turned; any by default."),
]
Fmr = Annotated[float, Option(metavar="P", help="The accepted chance that a stranger matches.")]


@dataclass(frozen=True)
class Place:
    """Where the gallery is."""

    server: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="By default $RIDGELINE_SERVER, or 127.0.0.1:50051."),
    ] = None
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Run embedded on this folder, with no server.")
    ] = None
    gallery: Gallery = None
    model: ModelFile = None
    scoring: Scoring = None

    def open(self, *, create: bool = False) -> "BlockingGallery":
        if self.data is None:
            if self.model or self.scoring:
                raise BadParameter("a server has its own model and scoring; give them to `serve`")
            from ridgeline_client import Client

            return Client(self.server, gallery=self.gallery)
        if self.server:
            raise BadParameter("give --server or --data, not both")
        # A mistyped folder would be an empty gallery, in which nobody matches.
        if not create and not any(self.data.glob("*.db")):
            raise NotFound(f"{self.data} holds no gallery; check the path, or enrol someone first")
        import ridgeline

        return ridgeline.open(
            self.data, gallery=self.gallery, model=self.model, scoring=self.scoring
        )


@dataclass(frozen=True)
class Reading:
    """What the user knows about the files."""

    ppi: Ppi = None
    position: Annotated[
        list[str] | None,
        Option(
            metavar="P", help="2 or 'right index', 'left slap'...; once, or once for each file."
        ),
    ] = None
    size: Annotated[
        str | None, Option(metavar="WxH", help="The size of raw sensor buffers, in pixels.")
    ] = None

    def scans(self, paths: Sequence[str], output: Output) -> list["Scan"]:
        """A scan for each file named, and for each print in the folders named."""
        from ridgeline_client import Scan

        listing = list_prints(paths)
        if strays := listing.strays:
            output.note(f"passed over {counted(len(strays), 'stray file')}, such as {strays[0]}")
        for folder in listing.empty:
            output.error(BadInput(f"{folder}: the folder holds no prints"), probe=folder)
        positions = [parse_position(text) for text in self.position or [""]]
        if len(positions) == 1:
            positions *= len(listing.files)
        elif listing.files != list(paths) or len(positions) != len(paths):
            raise BadParameter("give --position once, or once for each file named")
        size = self.raw_size()
        return [
            Scan(file, position, self.ppi, size=size, name=f"text {n}" if is_inline(file) else file)
            for n, (file, position) in enumerate(zip(listing.files, positions, strict=True), 1)
        ]

    def raw_size(self) -> tuple[int, int] | None:
        if self.size is None:
            return None
        if not (sides := re.fullmatch(r"([1-9]\d{0,4}) ?[xX] ?([1-9]\d{0,4})", self.size)):
            raise BadParameter("--size takes a width and a height, such as 256x288")
        return int(sides[1]), int(sides[2])


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass among the parameters, as options of their own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [p for group in fields.values() for p in group.values()]
    flat = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run
