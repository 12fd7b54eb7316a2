"""Confidence intervals, the advice that rests on them, and what `evaluate` writes."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

from ridgeline.cli.app import app
from ridgeline.lab import evaluation
from ridgeline.lab.datasets import Sample
from ridgeline.lab.intervals import Outcomes, mean_share, pooled_share
from ridgeline.lab.report.advice import recommend
from ridgeline.lab.synthesis import synthetic_subjects
from ridgeline.lab.synthesis.variation import vary
from ridgeline.matching import Matcher

ONLY = np.array([0])


def test_independent_trials_get_about_the_exact_binomial_interval():
    for count in (0, 7, 400):
        share = mean_share([Outcomes(np.arange(400) < count, np.arange(400), 400)])
        assert share[1:] == pytest.approx(binomtest(count, 400).proportion_ci(), abs=3e-4)


@pytest.mark.parametrize("share_of", [mean_share, pooled_share])
def test_intervals_cover_the_truth_when_errors_come_from_a_few_people(share_of):
    rng, people, covered = np.random.default_rng(0), np.arange(30).repeat(20), 0
    for _ in range(200):
        rates = rng.beta(0.3, 2.7, (2, 30))
        share = share_of([Outcomes(rng.random(600) < own[people], people, 600) for own in rates])
        covered += share.low <= 0.1 <= share.high
    assert covered >= 180


def scored(people, mates, strangers=None, impressions=2):
    """An evaluation in which mates get these scores in turn, and strangers keep the promise."""
    samples = [
        Sample(Path(f"{person:04}_{k}.png"), "db", f"{person:04}", f"{person:04}")
        for person in range(people)
        for k in range(impressions)
    ]
    result = evaluation._unscored(samples, "default", 20_000)
    chance = -10 * np.log10(np.random.default_rng(0).random(len(result.pairs)))
    result.scores[:] = chance + (strangers or 0)
    result.scores[result.same] = np.resize(mates, result.same.sum())
    result.mate_scores[:], result.ranks[:] = np.resize(mates, len(result.probes)), 1
    return [result]


def headings(results):
    return " | ".join(heading for heading, _ in recommend(results))


@pytest.mark.parametrize(("people", "impressions"), [(2, 2), (3, 60), (19, 2)])
def test_a_few_people_give_no_advice_however_well_they_match(people, impressions):
    results = scored(people, [300], impressions=impressions)
    assert headings(results) == "Too few people to recommend any setting"
    assert evaluation.figures(results)["strong_mates"].low < 0.95


def test_advice_goes_no_further_than_the_intervals():
    assert "Too few people to say whether one finger" in headings(scored(30, [300]))
    assert "Too few searches" in headings(scored(30, [300]))
    assert "One finger finds 95% of people among up to 1,000,000" in headings(scored(200, [95]))
    assert "Enrol several fingers for 100,000" in headings(scored(30, [300, 70]))
    assert "hold up to 32; higher ones are untested" in headings(scored(200, [95]))
    assert headings(scored(200, [300], strangers=8)).endswith("run ridgeline calibrate")


def test_a_rate_that_few_strangers_cannot_set_has_no_upper_limit():
    assert evaluation.figures(scored(10, [300]))["fnmr"] == (0, 0, 1)
    assert evaluation.figures(scored(200, [300]))["fnmr"].high < 0.02


def test_several_scorings_stand_side_by_side_in_every_output(tmp_path, monkeypatch):
    folder, rng, templates = tmp_path / "=<b>db", np.random.default_rng(0), {}
    folder.mkdir()
    for finger, (template,) in enumerate(synthetic_subjects(4)):
        for impression in (1, 2):
            templates[name := f"{finger}_{impression}.rlt"] = vary(template, rng)[0]
            (folder / name).write_bytes(templates[name].to_bytes())
    monkeypatch.chdir(tmp_path)
    scorings = ["default", "bit-8-lss"]
    options = [f"--scoring={name}" for name in scorings]
    run = CliRunner().invoke(
        app, ["evaluate", folder.name, *options, "--csv=s.csv", "--report=r.html", "--json"]
    )
    assert run.exit_code == 0, run.output
    means = [record for record in map(json.loads, run.stdout.splitlines()) if "mean" in record]
    assert [record["scoring"] for record in means] == scorings
    assert means[0]["intervals"]["rank_1"][0] < 0.5 < means[0]["mean"]["rank_1"]

    with open("s.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), sum(int(row["same_finger"]) for row in rows)) == (28, 4)
    assert {row["database"] for row in rows} == {"'=<b>db"}
    for name in scorings:
        matcher = Matcher(scoring=name)
        for row in rows[::5]:
            pair = ([templates[Path(row[side]).name]] for side in ("first", "second"))
            score = matcher.scores(
                matcher.prepare(next(pair)), 0, matcher.prepare(next(pair)), ONLY
            )
            assert float(row[name]) == pytest.approx(score[0], abs=1e-3)

    page = Path("r.html").read_text()
    assert re.findall(r'<span style="[^"]*">(.*?)</span>', page) == scorings
    assert "<b>db" not in page
    assert "Too few people to recommend" in page
