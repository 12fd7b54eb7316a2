"""The list of commands."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ridgeline.cli import (
    admin,
    audit,
    backups,
    cases,
    check,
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

Commands = Mapping[str, Callable[..., None] | typer.Typer]


def _group(about: str, commands: Commands, kind: type[TyperGroup] = TyperGroup) -> typer.Typer:
    # Plain help starts faster, and a pretty traceback could show a print's data.
    group = typer.Typer(
        cls=kind,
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


TASKS: dict[str, Commands] = {
    "Try it": {
        "demo": demo.demo,
        "synth": _group(
            "Make synthetic prints and galleries.",
            {"images": synth.images, "gallery": synth.gallery},
        ),
    },
    "Enrol and search": {
        "enroll": enroll.enroll,
        "identify": search.identify,
        "verify": search.verify,
    },
    "Look after subjects": {
        "list": subjects.list_subjects,
        "show": subjects.show,
        "update": enroll.update,
        "delete": subjects.delete,
    },
    "Find and settle duplicates": {
        "dedupe": dedupe.dedupe,
        "cases": _group(
            "List, show and decide cases, and undo a decision.",
            {
                "list": cases.list_cases,
                "show": cases.show,
                "decide": cases.decide,
                "undo": cases.undo,
            },
        ),
        "review": cases.review,
        "merge": cases.merge,
        "unmerge": cases.unmerge,
        "different": cases.different,
    },
    "Work on files, with no gallery": {
        "inspect": prints.inspect,
        "classify": prints.classify,
        "compare": prints.compare,
        "convert": prints.convert,
    },
    "Look after galleries": {
        "status": galleries.status,
        "galleries": _group(
            "List, create and delete galleries, and set their policies.",
            {
                "list": galleries.list_galleries,
                "create": galleries.create,
                "set": galleries.set_policy,
                "delete": galleries.delete,
            },
        ),
        "check": check.check,
        "reextract": galleries.reextract,
    },
    "Copy, combine and back up": {
        "export": backups.export_gallery,
        "import": backups.import_gallery,
        "export-records": records.export_records,
        "backup": backups.backup,
        "restore": backups.restore,
    },
    "Run a server": {
        "serve": serve.serve,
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
        "secrets": admin.secrets,
        "rekey": admin.rekey,
    },
    "Measure and train": {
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
}


class _ByTask(TyperGroup):
    """Its help lists the commands under their tasks."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(formatter.width))
                        for name in names
                    ]
                )


app = _group(
    "Self-hosted fingerprint identification.",
    {name: command for commands in TASKS.values() for name, command in commands.items()},
    _ByTask,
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
