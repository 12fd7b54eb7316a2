"""Prints that could not have matched their own mates prove nothing by not matching."""

from dataclasses import replace

import pytest

from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.matching.reach import reach_of
from ridgeline.template import RidgeField
from ridgeline_client import Check
from ridgeline_client.errors import UnusablePrint


@pytest.fixture(scope="module")
def small():
    """The middle of a print, with seven minutiae."""
    [[template]] = synthetic_subjects(1, seed=3)
    x, y = (template.minutiae[axis].astype(float) for axis in "xy")
    nearest = ((x - x.mean()) ** 2 + (y - y.mean()) ** 2).argsort()[:7]
    cells = template.field.cells.copy()
    cells[: int(y.mean()) // 16 - 3] = cells[int(y.mean()) // 16 + 3 :] = 0
    return replace(template.keeping(nearest), field=RidgeField(cells))


def test_a_poor_probe_is_inconclusive_with_the_reason_and_a_good_one_is_not(
    gallery, draw, fill, small
):
    fill(gallery, range(5))
    for result in (gallery.identify(small), gallery.verify("s1", small)):
        assert result.decision == "inconclusive"
        [note] = result.notes
        assert "the probe is too poor" in note and "too small" in note and "lay the finger" in note
    for result in (gallery.identify(draw(99)), gallery.verify("s1", draw(99))):
        assert (result.decision, result.notes) == ("no_match", ())


def test_the_threshold_decides_what_is_too_poor(remote, draw, fill):
    fill(remote, range(5))
    probe = draw(99, kept=20)
    assert remote.identify(probe).decision == "no_match"
    assert remote.identify(probe, fpir=1e-9).decision == "inconclusive"


def test_enrolment_gives_the_reasons_and_poor_enrolled_prints_verify_nobody_away(
    gallery, draw, small
):
    receipt = gallery.enroll("ada", [small])
    assert "too small" in receipt.prints[0].reasons
    assert gallery.enroll("bo", draw(1)).prints[0].reasons == ()
    result = gallery.verify("ada", draw(99))
    assert result.decision == "inconclusive" and "the enrolled prints are" in result.notes[0]


def test_a_check_that_could_not_have_failed_is_not_passed(gallery, draw, fill, small):
    fill(gallery, range(5))
    with pytest.raises(UnusablePrint, match=r"cannot tell.*too small.*override"):
        gallery.enroll("ada", small, check=True)
    with pytest.raises(UnusablePrint, match="cannot tell"):
        gallery.update("s1", add=small, check=True)
    assert gallery.status().gallery.prints == 5

    gallery.enroll("bo", [small, draw(98)], check=True)
    receipt = gallery.enroll("cy", draw(97, kept=6), check=Check(override="scarred hands"))
    assert "cannot tell" in receipt.notes[0]
    checked = {
        each.subject: each.checked for each in gallery.audit().entries if "enrol" in each.action
    }
    assert (checked["bo"], checked["cy"]) == (True, False)


def test_many_minutiae_do_not_make_up_for_a_small_area(small):
    [[whole]] = synthetic_subjects(1, seed=3)
    assert reach_of([replace(whole, field=RidgeField(small.field.cells[:, 6:14]))]) < 60
    assert reach_of([whole]) > 90


def test_fingers_add_up_only_if_they_are_known_to_differ(draw):
    weak = [draw(n, kept=14) for n in range(3)]
    assert reach_of(weak) == reach_of(weak[:1]) < 60
    assert reach_of([replace(t, position=2) for t in weak]) == reach_of(weak[:1])
    assert reach_of([replace(t, position=2 + n) for n, t in enumerate(weak)]) > 90
