import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from textviews.trust.audit import Audit
from textviews.trust.intervals import interval


def audit_of(confidence, right, precision=0.95, **options):
    right = np.asarray(right)
    return Audit.of(np.broadcast_to(confidence, right.shape), right, ~right, precision, **options)


@pytest.mark.parametrize(("right", "total"), [(0, 7), (7, 7), (80, 100), (1, 2)])
def test_the_interval_is_clopper_pearson(right, total):
    expected = binomtest(right, total).proportion_ci(0.9)
    assert interval(right, total - right, total) == pytest.approx(expected)


@pytest.mark.parametrize("total", [1, 10, 50, 200])
def test_the_interval_holds_nine_times_in_ten_whatever_the_truth(total):
    counts, truths = np.arange(total + 1), np.linspace(0, 1, 201)[:, None]
    low, high = np.array([interval(right, total - right, total) for right in counts]).T
    held = (binom.pmf(counts, total, truths) * ((low <= truths) & (truths <= high))).sum(axis=1)
    assert held.min() >= 0.9


def test_trying_many_thresholds_seldom_passes_a_false_one():
    # Every threshold just misses the precision, and each has rows of its own: the hardest case.
    random, passes = np.random.default_rng(0), 0
    for _ in range(1000):
        confidence = 1 - random.random(600) ** 4
        passes += audit_of(confidence, random.random(600) < 0.799, 0.8, population=0).coverage > 0
    assert passes <= 100


def test_the_threshold_keeps_the_sure_rows_and_drops_the_rest():
    audit = audit_of(np.repeat([0.92, 0.85], [150, 50]), np.arange(200) < 170)
    assert (audit.threshold, audit.coverage, audit.rows_to_settle) == (0.9, 0.75, None)


def test_a_small_flawless_audit_proves_nothing_but_says_what_would():
    audit = audit_of(0.6, [True] * 20)
    assert (audit.threshold, audit.coverage) == (None, 0)
    assert audit_of(0.6, [True] * (20 + audit.rows_to_settle)).threshold == 0
    assert audit_of(0.6, [True] * (10 + audit.rows_to_settle)).threshold is None


def test_no_audit_is_promised_that_cannot_help_or_cannot_be_drawn():
    assert audit_of(0.99, np.arange(100) < 80).rows_to_settle is None
    assert audit_of(0.6, [True] * 20, population=40).rows_to_settle is None


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 2**31), st.floats(0, 0.3), st.booleans())
def test_skipping_rows_never_claims_more_than_answering_them(seed, share, deleted):
    random = np.random.default_rng(seed)
    confidence = random.random(300) ** 0.2
    right = random.random(300) < confidence
    kept = random.random(300) >= share * np.where(right, 0.1, 3)
    whole = audit_of(confidence, right, 0.8)
    seen = np.where(deleted & ~kept, np.nan, confidence)
    part = Audit.of(seen, right & kept, ~right & kept, 0.8)
    assert part.low <= whole.low and part.high >= whole.high
    assert part.threshold is None or part.threshold >= whole.threshold
