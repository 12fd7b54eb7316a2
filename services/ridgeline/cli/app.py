"""The list of commands."""

from collections.abc import Callable, Mapping
from typing import Annotated

import typer

from ridgeline.cli import (
    admin,
    audit,
    backups,
    dedupe,
    demo,
    enroll,
    evaluate,
    galleries,
    network,
    prints,
    records,
    search,
    serve,
    subjects,
    synth,
    train,
)
from ridgeline.cli.options import with_groups


def _group(about: str, commands: Mapping[str, Callable[..., None] | typer.Typer]) -> typer.Typer:
    # Plain help starts faster, and a pretty traceback could show a print's data.
    group = typer.Typer(
        help=about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            group.add_typer(command, name=name)
        else:
            summary = (command.__doc__ or "").partition("\n")[0]  # or Typer would cut it short
            group.command(name, short_help=summary)(with_groups(command))
    return group


app = _group(
    "Self-hosted fingerprint identification.",
    {
        "demo": demo.demo,
        "serve": serve.serve,
        "enroll": enroll.enroll,
        "identify": search.identify,
        "verify": search.verify,
        "status": galleries.status,
        "list": subjects.list_subjects,
        "show": subjects.show,
        "update": enroll.update,
        "delete": subjects.delete,
        "dedupe": dedupe.dedupe,
        "review": subjects.review,
        "different": subjects.different,
        "merge": subjects.merge,
        "unmerge": subjects.unmerge,
        "reextract": galleries.reextract,
        "classify": prints.classify,
        "inspect": prints.inspect,
        "compare": prints.compare,
        "convert": prints.convert,
        "galleries": _group(
            "List, create and delete galleries, and set their policies.",
            {
                "list": galleries.list_galleries,
                "create": galleries.create,
                "set": galleries.set_policy,
                "delete": galleries.delete,
            },
        ),
        "export-records": records.export_records,
        "export": backups.export_gallery,
        "import": backups.import_gallery,
        "backup": backups.backup,
        "restore": backups.restore,
        "keys": _group(
            "Make, list, change and revoke API keys.",
            {
                "create": admin.create_key,
                "list": admin.list_keys,
                "set": admin.set_key,
                "revoke": admin.revoke_key,
            },
        ),
        "audit": audit.audit,
        "rekey": admin.rekey,
        "secrets": admin.secrets,
        "synth": _group(
            "Make synthetic prints and galleries.",
            {"images": synth.images, "gallery": synth.gallery},
        ),
        "evaluate": evaluate.evaluate,
        "calibrate": evaluate.calibrate,
        "fit": evaluate.fit,
        "fit-network": network.fit_network,
        "train": train.train,
        "stats": train.stats,
        "papers": _group(
            "Reproduce the papers' tables.",
            {"peralta": train.peralta, "drozdowski": train.drozdowski},
        ),
    },
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ridgeline {version('ridgeline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None: ...
