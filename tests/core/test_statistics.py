import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import simdiv
from simdiv.stats.comparison import interval, paired_p_value, resample
from simdiv.stats.correlation import pearson, spearman
from simdiv.stats.samples import Sums
from simdiv.stats.statistic import Statistic


def sample_of(values):
    return Sums({"mean": Statistic.mean(values)}, None)


def test_interval_of_a_mean_is_near_the_normal_one():
    values = np.random.default_rng(1).normal(3, 2, 2000)
    samples = resample([sample_of(values)], 4000, seed=0)[0]["mean"]
    assert interval(samples, 0.95) == pytest.approx(
        stats.norm.interval(0.95, values.mean(), stats.sem(values)), abs=0.01
    )


def test_paired_test_is_near_the_paired_t_test():
    rng = np.random.default_rng(2)
    one = rng.normal(0, 5, 500)
    other = one + rng.normal(0.1, 1, 500)
    first, second = (drawn["mean"] for drawn in resample([sample_of(one), sample_of(other)], 10_000, seed=0))
    p_value = paired_p_value(other.mean() - one.mean(), second - first)
    assert p_value == pytest.approx(stats.ttest_rel(one, other).pvalue, abs=0.015)


@pytest.mark.filterwarnings("ignore:An input array is constant")
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9), st.integers(1, 3)), min_size=3, max_size=20))
def test_weighted_correlations_equal_scipy_on_the_repeated_rows(rows):
    x, y, counts = np.array(rows).T
    for ours, theirs in ((pearson, stats.pearsonr), (spearman, stats.spearmanr)):
        expected = theirs(x.repeat(counts), y.repeat(counts)).statistic
        assert ours(x + 1e9, y * 1.0, counts[None] * 1.0)[0] == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.fixture(scope="module")
def annotations():
    """Five of ten annotators tag each clip. Each knows the truth with the chance `skill`, and otherwise guesses."""
    rng = np.random.default_rng(0)
    skill = np.array([0.95, 0.9, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.0, 0.0])
    rows = []
    for clip in range(200):
        truth = rng.random(6) < 0.4
        for annotator in rng.choice(10, 5, replace=False):
            answers = np.where(rng.random(6) < skill[annotator], truth, rng.random(6) < 0.5)
            rows.append((clip, int(annotator), [f"tag{tag}" for tag in answers.nonzero()[0]]))
    return rows, skill


def test_mace_finds_planted_spammers(annotations):
    rows, skill = annotations
    competence = simdiv.annotator_competence(*zip(*rows, strict=True))
    assert [competence[annotator] for annotator in range(10)] == pytest.approx(skill, abs=0.12)


def test_mace_agrees_with_crowd_kit(annotations):
    from crowdkit.aggregation import MACE

    rows, _ = annotations
    answers = [(f"{clip}-{tag}", who, int(f"tag{tag}" in tags)) for clip, who, tags in rows for tag in range(6)]
    frame = pd.DataFrame(answers, columns=["task", "worker", "label"])
    expected = MACE(n_restarts=1).fit(frame).spamming_[:, 1]
    competence = simdiv.annotator_competence(*zip(*rows, strict=True))
    assert [competence[who] for who in frame["worker"].unique()] == pytest.approx(expected, abs=0.01)


def test_competence_needs_shared_clips():
    assert np.isnan(simdiv.annotator_competence([1, 1, 2], ["a", "b", "c"], [["x"], ["x"], []])["c"])
    with pytest.raises(simdiv.InputError, match="two or more annotators"):
        simdiv.annotator_competence([1, 2], ["a", "b"], [["x"], ["y"]])
