"""Groups of subjects that share a finger, from the parts in which `dedupe` reports them."""

from collections.abc import Iterable


def merged_groups(parts: Iterable[Iterable[str]]) -> list[list[str]]:
    """Parts that share a subject are one group. Groups and their subjects are sorted."""
    group_of: dict[str, list[str]] = {}
    for part in parts:
        groups = _distinct(group_of.setdefault(name, [name]) for name in part)
        largest, *others = sorted(groups, key=len, reverse=True)
        for other in others:
            largest += other
            group_of.update(dict.fromkeys(other, largest))
    return sorted(map(sorted, _distinct(group_of.values())))


def _distinct(groups: Iterable[list[str]]) -> list[list[str]]:
    return list({id(group): group for group in groups}.values())
