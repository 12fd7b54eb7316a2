"""Making two subjects one, and taking one out of another again."""

from collections.abc import Iterable
from dataclasses import replace

from ridgeline.patterns.bins import bin_key
from ridgeline.store.records import Alias, Print, Subject
from ridgeline.template import Template
from ridgeline_client.errors import BadInput


def with_prints(subject: Subject, prints: Iterable[Print]) -> Subject:
    """The subject with these prints, in the bin that they belong to."""
    prints = tuple(prints)
    bin = bin_key([Template.from_bytes(each.template) for each in prints])
    return replace(subject, prints=prints, bin=bin)


def merged(stays: Subject, goes: Subject) -> Subject:
    joining = {name: replace(old, via=old.via or goes.name) for name, old in goes.merged.items()}
    joining[goes.name] = Alias(goes.metadata, goes.enrolled_at)
    if taken := joining.keys() & {stays.name, *stays.merged}:
        raise BadInput(f"both hold a subject that was named {min(taken)!r}; unmerge it first")
    moved = [replace(each, origin=each.origin or goes.name) for each in goes.prints]
    both = replace(stays, merged={**stays.merged, **joining}, held=stays.held and goes.held)
    return with_prints(both, [*stays.prints, *moved])


def separated(both: Subject, name: str) -> tuple[Subject, Subject]:
    """What stays, and the alias as a subject again, with those that had been merged into it."""

    def leaves(alias: str) -> bool:
        return alias == name or (bool(alias) and leaves(both.merged[alias].via))

    def own(alias: str) -> str:
        return "" if alias == name else alias

    staying = {alias: old for alias, old in both.merged.items() if not leaves(alias)}
    leaving = {
        alias: replace(old, via=own(old.via))
        for alias, old in both.merged.items()
        if leaves(alias) and alias != name
    }
    former = both.merged[name]
    returns = Subject(name, 0, (), former.metadata, leaving, 0, former.enrolled_at, both.held)
    return (
        with_prints(
            replace(both, merged=staying), (p for p in both.prints if not leaves(p.origin))
        ),
        with_prints(
            returns, (replace(p, origin=own(p.origin)) for p in both.prints if leaves(p.origin))
        ),
    )
