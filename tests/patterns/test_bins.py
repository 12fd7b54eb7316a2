import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgeline.patterns.bins import (
    FLAT,
    bin_key,
    bin_label,
    key_of,
    keys_of,
    placed,
    prints_by_class,
    with_class,
)
from ridgeline.patterns.drozdowski import bin_scores
from ridgeline.patterns.frequencies import Frequencies, frequencies
from ridgeline.patterns.ordering import MAX_ROUNDS, Ordering, Plan, plan_search
from ridgeline.template import CLASSES, MINUTIA, Template
from ridgeline_client.errors import BadInput


def print_of(classes, position=0):
    if isinstance(classes, str):
        classes = [0.96 if c == classes else 0.01 for c in CLASSES]
    return Template(np.empty(0, MINUTIA), 0, 0, position=position, classes=tuple(classes))


def card(patterns, first=1):
    return [print_of(c, first and first + n) for n, c in enumerate(patterns)]


def rounds(probe, *subjects, **options):
    return plan_search(probe, **options).rounds([bin_key(s) for s in subjects]).tolist()


probabilities = st.lists(st.floats(0, 1), min_size=5, max_size=5).filter(lambda p: sum(p) > 0.01)
prints = st.builds(
    lambda p, at: print_of(np.divide(p, sum(p)), at), probabilities, st.integers(0, 10)
)


def test_stored_keys_keep_their_meaning():
    assert bin_key([]) == 0
    assert bin_key(card("W", first=0)) == 1 << 46
    assert bin_key(card("ATLRW", first=2)) == 0o543210
    assert bin_label(bin_key([*card("WR", 2), *card("L", 7), *card("AA", 0)])) == "2:WR 7:L AA"


def test_the_most_prints_a_subject_can_have_fit_a_signed_column():
    subject = [*card("W" * 10), *[print_of(FLAT)] * 64, *card("W" * 64, first=0)]
    assert 0 < bin_key(subject) < 2**54
    assert placed(bin_key(subject)).tolist() == [5] * 10


def test_impressions_of_one_finger_are_filed_together_and_an_examiner_overrules_them():
    impressions = [print_of("L", 2), print_of("W", 2), print_of("L", 2)]
    assert bin_label(bin_key(impressions)) == "2:L"
    assert bin_label(bin_key([*impressions, with_class(print_of("L", 2), " t")])) == "2:T"


@pytest.mark.parametrize("pattern", ["", "X", "AT"])
def test_an_unknown_class_is_refused(pattern):
    with pytest.raises(BadInput, match="not a pattern class"):
        with_class(print_of("L"), pattern)


def test_prints_are_counted_by_class():
    keys = [bin_key(card("WRR")), bin_key([print_of(FLAT), print_of("R")])]
    assert prints_by_class(keys, [10, 1]) == {"A": 0, "T": 0, "L": 0, "R": 21, "W": 10, "?": 1}


@given(
    st.lists(prints, min_size=1, max_size=12),
    st.lists(st.lists(prints, max_size=12), max_size=5),
    st.sampled_from(Ordering),
)
def test_every_subject_is_in_one_of_at_most_eight_rounds_on_every_shard(probe, subjects, ordering):
    plan = plan_search([*probe, print_of("W", 1)], ordering)
    keys = [bin_key(subject) for subject in subjects]
    assert 1 < len(plan) <= MAX_ROUNDS
    assert set(plan.rounds(keys)) <= set(range(len(plan)))
    assert Plan.from_bytes(plan.to_bytes()).rounds(keys).tolist() == plan.rounds(keys).tolist()


@given(prints)
def test_with_one_finger_a_round_is_a_class(probe):
    plan = plan_search([probe])
    assert sorted(plan.labels) == sorted(CLASSES)
    assert rounds([probe], *(card(c, first=0) for c in plan.labels)) == [0, 1, 2, 3, 4]


def test_a_print_too_partial_to_class_is_searched_right_after_the_best_class():
    assert rounds(card("W"), [print_of(FLAT, 1)]) == [1]


def test_the_labels_count_every_bin_once_and_name_a_bin_of_their_round():
    plan = plan_search(card("WRRL"))
    everyone = np.indices((5,) * 4).reshape(4, -1).T + 1
    keys = keys_of(np.pad(everyone, ((0, 0), (0, 6))))
    for number, label in enumerate(plan.labels):
        members = [bin_label(key) for key in keys[plan.rounds(keys) == number]]
        leading, _, more = label.partition(" and ")
        assert leading in members
        assert len(members) == 1 + int(more.removesuffix(" more") or 0)
    assert plan.labels[0] == "1:WRRL"


def test_the_more_fingers_differ_the_later_a_subject_is_searched():
    order = rounds(card("WRRRRLLLLW"), *map(card, ["WRRRRLLLLW", "WRRRWLLLLW", "LWWWWRRRRL"]))
    assert order[0] == 0 < order[1] < order[2] == MAX_ROUNDS - 1


@pytest.mark.parametrize(
    ("probe", "subject"),
    [
        (card("WRRRRLLLLW"), card("R", first=3)),
        (card("WRRRRLLLLW"), card("L", first=0)),
        (card("R", first=3), card("WRRRRLLLLW")),
        (card("LW", first=0), card("WRRRRLLLLW")),
        (card("WRRL", first=0), card("RLWR", first=0)),
        (card("WR"), [print_of("W", 1), print_of("R")]),
    ],
)
def test_missing_fingers_and_unknown_positions_do_not_delay_the_mate(probe, subject):
    assert rounds(probe, subject) == [0]


def test_a_subject_with_no_comparable_finger_comes_last_unless_positions_are_ignored():
    assert rounds(card("W", first=2), card("W", first=7), []) == [4, 4]
    assert rounds(card("W", first=2), card("W", first=7), own_positions=False) == [0]


def test_drozdowski_s_scores_follow_the_paper_s_steps():
    counts = {(1, 3): 1, (3, 3): 3, (5, 5): 4}  # AL, LL and WW
    keys = [key_of(zip((1, 2), symbols, strict=True)) for symbols in counts]
    population = Frequencies(np.array(keys), np.array(list(counts.values())))
    hand = [(1, np.array([0.02, 0.02, 0.92, 0.01, 0.03])), (2, np.array([0.1, 0.1, 0.2, 0, 0.6]))]
    plain, corrected = bin_scores(hand, None), bin_scores(hand, population)
    assert plain[0, 1] / plain[1, 3] == pytest.approx((0.04 + 0.2) / (0.92 + 0.6))
    assert corrected[0, 1] / corrected[1, 3] == pytest.approx((0.92 / 4 + 0.2) / (0.92 + 0.6))
    assert corrected.sum() == pytest.approx(1)


@pytest.mark.parametrize("ordering", [Ordering.SUMMED, Ordering.CORRECTED])
def test_drozdowski_s_order_merges_the_arches_and_needs_positions(ordering):
    subjects = card("LAW", 6), card("LTW", 6), card("LA", 6), card("RRR", 6)
    *same, other = rounds(card("LTW", 6), *subjects, ordering=ordering)
    assert same == [0, 0, 0]
    assert other > 2
    with pytest.raises(BadInput, match="needs finger positions"):
        plan_search(card("LTW", 0), ordering)


def test_the_shipped_frequencies_agree_with_drozdowski_s_table_6():
    right_hand = frequencies().combinations(range(1, 6))
    assert right_hand[3, 3, 3, 3, 3] / right_hand.sum() == pytest.approx(0.1843, abs=0.02)
    people = frequencies().draw(np.random.default_rng(0), 4000)
    assert (people[:, :5] == 3).all(axis=1).mean() == pytest.approx(0.1843, abs=0.03)
