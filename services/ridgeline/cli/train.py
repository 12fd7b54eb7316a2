"""Training a pattern classifier, class statistics, and the two papers' experiments."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from ridgeline.cli.files import require_writable, write_new
from ridgeline.cli.options import Force, Json, ModelFile, Place
from ridgeline.cli.output import Output, table

if TYPE_CHECKING:
    from ridgeline.lab.patterns.figures import Figures
    from ridgeline.lab.patterns.study import Study

Labelled = Annotated[
    Path, Argument(metavar="PATH", help="A manifest with classes, or a folder with a labels.csv.")
]
Tables = Annotated[
    list[int] | None, Option("--table", metavar="N", help="The paper's table; by default all.")
]


@dataclass(frozen=True)
class Training:
    """How classifiers are fitted and scored."""

    folds: Annotated[int, Option(min=2, max=50, metavar="N", help="Folds by subject.")] = 5
    steps: Annotated[int, Option(min=1, metavar="N", help="Batches for each network.")] = 1000
    networks: Annotated[int, Option(min=1, max=32, metavar="N", help="Networks in a level.")] = 2
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes; by default one for each core.")
    ] = None
    model: ModelFile = None

    @contextmanager
    def study(self, path: Path, output: Output, *, pixels: bool) -> Iterator["Study"]:
        from ridgeline.lab.datasets import read_labelled
        from ridgeline.lab.patterns.corpus import extract_corpus
        from ridgeline.lab.patterns.study import Study
        from ridgeline.lab.patterns.training import Recipe
        from ridgeline.model import load_model

        model, samples = load_model(self.model), read_labelled(path)
        corpus = extract_corpus(samples, model, self.folds, pixels, output.track)
        if unlabelled := len(samples) - len(corpus.prints):
            output.note(f"passed over {unlabelled:,} of the prints, which have no class")
        with output.progress("Training") as progress:
            yield Study(corpus, model, Recipe(self.steps, self.networks, self.jobs or -1), progress)


def train(
    path: Labelled,
    training: Training,
    file: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The model file to write.")
    ] = Path("patterns.npz"),
    hierarchy: Annotated[
        str,
        Option(
            metavar="LEVELS",
            help="default, peralta-a, peralta-b, drozdowski, or your own: hong+liu:svm:50,liu.",
        ),
    ] = "default",
    validate: Annotated[bool, Option(help="Report accuracy on unseen subjects.")] = True,
    keep_folds: Annotated[
        bool, Option("--keep-folds", help="Also write a model fitted without each fold.")
    ] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Train a pattern classifier on labelled prints."""
    from ridgeline.patterns.hierarchy import parse_hierarchy

    output, levels = Output(json), parse_hierarchy(hierarchy)
    folds = range(training.folds if keep_folds else 0)
    fold_files = {fold: file.with_stem(f"{file.stem}-without-{fold}") for fold in folds}
    for each in (file, *fold_files.values()):
        require_writable(each, force)
    with training.study(path, output, pixels=any(each.needs_pixels for each in levels)) as study:
        write_new(file, study.fitted(hierarchy).to_bytes(), overwrite=force)
        output.result({"model": str(file)}, f"Wrote {file}; use it with --model.")
        if validate:
            _show(study.report(hierarchy), output)
        for fold, fold_file in fold_files.items():
            write_new(fold_file, study.fitted(hierarchy, fold).to_bytes(), overwrite=force)


def stats(
    place: Place,
    cards: Annotated[
        Path | None, Option(metavar="CSV", help="Count a sheet of classes, in columns f1 to f10.")
    ] = None,
    shipped: Annotated[
        bool, Option("--shipped", help="Show the frequencies that Ridgeline comes with.")
    ] = False,
    top: Annotated[int, Option(min=1, metavar="K", help="Combinations for each run.")] = 10,
    file: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write a model that uses these frequencies."),
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Count a gallery's pattern classes, by finger and for runs of fingers."""
    import numpy as np

    from ridgeline.lab.patterns.cards import read_cards
    from ridgeline.lab.patterns.figures import class_statistics
    from ridgeline.model import load_model
    from ridgeline.patterns.frequencies import Frequencies, frequencies

    if sum(map(bool, (cards, shipped, place.data or place.server))) > 1:
        raise BadParameter("count one of a gallery, --cards and --shipped")
    if file:
        require_writable(file, force)
    if cards or shipped:
        population = read_cards(cards) if cards else frequencies()
    else:
        with place.open() as gallery:
            bins = gallery.status(bins=True, shards=False).bins
        population = Frequencies(np.fromiter(bins, np.int64), np.fromiter(bins.values(), np.int64))
    _show(class_statistics(population, top), Output(json))
    if file:
        model = load_model(place.model).replacing(frequencies=population.section())
        write_new(file, model.to_bytes(), overwrite=force)


def peralta(path: Labelled, training: Training, tables: Tables = None, json: Json = False) -> None:
    """Tables 4 to 11 of Peralta et al., on labelled prints."""
    from ridgeline.lab.patterns.peralta import TABLES

    _run(TABLES, tables, path, training, Output(json))


def drozdowski(
    path: Labelled, training: Training, tables: Tables = None, json: Json = False
) -> None:
    """Tables 7 to 9 of Drozdowski et al., on labelled prints. `stats` gives Tables 2 to 6."""
    from ridgeline.lab.patterns.drozdowski import TABLES

    _run(TABLES, tables, path, training, Output(json))


def _run(
    known: Mapping[int, Callable[["Study"], Iterable["Figures"]]],
    numbers: list[int] | None,
    path: Path,
    training: Training,
    output: Output,
) -> None:
    if not set(numbers or ()) <= known.keys():
        raise BadParameter(f"--table runs from {min(known)} to {max(known)}")
    with training.study(path, output, pixels=True) as study:
        for experiment in dict.fromkeys(known[number] for number in numbers or known):
            _show(experiment(study), output)


def _show(tables: Iterable["Figures"], output: Output) -> None:
    for title, header, rows in tables:
        record = {"table": title, "rows": [dict(zip(header, row, strict=True)) for row in rows]}
        output.result(record, "", title, *(table(header, rows) or ["  nothing to count"]))
