from collections import Counter

import numpy as np
import pytest

from ridgeline.lab.synthesis import Finger, synthetic_subjects
from ridgeline.lab.synthesis.flow import NATURAL_SHARES, flow_over
from ridgeline.lab.synthesis.pose import draw_pose, in_image, on_finger
from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching.mirror import mirror
from ridgeline.template import CLASSES, Template


def test_a_seed_fixes_the_finger_and_a_number_the_impression():
    assert np.array_equal(Finger(5).impression(1), Finger(5).impression(1))
    assert not np.array_equal(Finger(5).impression(1), Finger(5).impression(2))


def test_classes_come_in_natural_proportions():
    counts = Counter(Finger(seed).pattern for seed in range(3000))
    assert [counts[c] / 3000 for c in CLASSES] == pytest.approx(NATURAL_SHARES, abs=0.025)


@pytest.mark.parametrize("pattern", CLASSES)
def test_the_flow_turns_half_way_round_cores_and_deltas_but_not_in_an_arch(pattern):
    flow = Finger(2, pattern).flow
    circle = 3 * np.exp(2j * np.pi * np.arange(65) / 64)
    for points, index in ((flow.cores, 0.5), (flow.deltas, -0.5)):
        for point in points:
            orientation = np.unwrap(flow_over(flow, point + circle)[0], period=np.pi)
            assert (orientation[-1] - orientation[0]) / (2 * np.pi) == pytest.approx(
                index * (pattern != "A")
            )


def test_a_pose_can_be_undone():
    pose = draw_pose(np.random.default_rng(0), rolled=True)
    for point in (0j, 150 - 200j, -220 + 90j):
        assert abs(in_image(pose, on_finger(pose, point)) - point) < 0.05


def test_subjects_are_distinct_valid_and_independent_of_batching():
    whole = [[t.to_bytes() for t in s] for s in synthetic_subjects(30, fingers=4, seed=1)]
    rest = [[t.to_bytes() for t in s] for s in synthetic_subjects(10, 4, seed=1, start=20)]
    assert rest == whole[20:]
    assert len({data for subject in whole for data in subject}) == 120
    assert [Template.from_bytes(data).position for data in whole[0]] == [2, 3, 4, 5]


def test_variations_are_valid_templates_and_a_mirror_undoes_itself():
    rng = np.random.default_rng(0)
    for (template,) in synthetic_subjects(50):
        varied, origins = vary(template, rng, 1.0)
        assert len(Template.from_bytes(varied.to_bytes()).minutiae) == len(origins)
        assert (
            mirror(mirror(template)).to_bytes()
            == template.to_bytes()
            != mirror(template).to_bytes()
        )
