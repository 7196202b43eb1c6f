"""What a random sample of checked predictions proves about all of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from textviews._utils.typing import Bools, Floats, Ints
from textviews.settings import DEFAULT_MIN_CONFIDENCE
from textviews.trust.intervals import LEVEL, interval, lower_bound

# Fixed before any answer is seen. They split the risk, so each one more needs a larger audit.
THRESHOLDS = (0.99, 0.95, 0.9, 0.8, 0.7, 0.5, 0.0)
# Nobody would check more rows than this to settle a question.
LARGEST_AUDIT = 10_000
# Nor more than this share of the rows that would then be accepted unchecked.
WORTH_CHECKING = 0.25


@dataclass(frozen=True)
class Share:
    """A share of tags, with a 90% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: Ints, totals: Ints, unanswered: int) -> Self | None:
        """Pool each row's counts. Its tags may err together, so they are one piece of evidence."""
        if not (rows := int(np.count_nonzero(totals))):
            return None
        value = float(hits.sum() / totals.sum())
        return cls(value, *interval(value * rows, (1 - value) * rows, rows + unanswered))


@dataclass(frozen=True)
class Audit:
    """The verdict on the predictions as they stood when the sample was drawn.

    Attributes
    ----------
    drawn, answered, right : int
        Numbers of rows. An unanswered row counts against every bound.
    low, high : float
        An exact 90% interval for the accuracy.
    precision : float
        The wanted share of right predictions among those accepted.
    threshold : float or None
        The lowest confidence from which that precision is proven; None if there is none.
    coverage : float
        The share of the sample at or above ``threshold``.
    rows_to_settle : int or None
        If nothing is proven, how many more rows would prove something at the rates seen so far.
        None if no practical number would.
    confident, confident_right : int
        The answered rows whose confidence asked for no review, and the right ones among them.
    tag_precision, tag_recall : Share or None
        With tags, how many of those given were right, and how many of the right ones were given.
        A row then counts as right only if all of its tags are.

    Examples
    --------
    >>> confidence = np.repeat([0.97, 0.6], 100)
    >>> right = np.arange(200) < 160
    >>> audit = Audit.of(confidence, right, ~right, precision=0.95)
    >>> audit.accuracy, audit.threshold, audit.coverage
    (0.8, 0.7, 0.5)
    """

    drawn: int
    answered: int
    right: int
    accuracy: float
    low: float
    high: float
    precision: float
    threshold: float | None
    coverage: float
    rows_to_settle: int | None
    confident: int
    confident_right: int
    tag_precision: Share | None = None
    tag_recall: Share | None = None

    @classmethod
    def of(
        cls,
        confidence: Floats,
        right: Bools,
        wrong: Bools,
        precision: float,
        population: int = LARGEST_AUDIT,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    ) -> Self:
        """Judge the drawn rows, of which one at least is answered. A lost confidence is NaN."""
        drawn, n_right, n_wrong = len(right), int(right.sum()), int(wrong.sum())
        above = confidence >= np.array(THRESHOLDS)[:, None]
        above[-1] = True
        # A row of unknown confidence may be above any threshold, which matters unless it is right.
        totals = (above | (np.isnan(confidence) & ~right)).sum(axis=1)
        hits = (above & right).sum(axis=1)
        best = _lowest_proven(hits, totals, precision)
        return cls(
            drawn,
            n_right + n_wrong,
            n_right,
            n_right / (n_right + n_wrong),
            *interval(n_right, n_wrong, drawn),
            precision,
            threshold=None if best is None else THRESHOLDS[best],
            coverage=0.0 if best is None else float(above[best].mean()),
            rows_to_settle=_rows_to_settle(hits, totals, precision, population)
            if best is None
            else None,
            confident=int(((confidence >= min_confidence) & (right | wrong)).sum()),
            confident_right=int(((confidence >= min_confidence) & right).sum()),
        )


def _lowest_proven(hits: np.ndarray, totals: np.ndarray, precision: float) -> int | None:
    """Test each threshold at its part of the risk, which it hands on if it passes.

    This is Wiens's fallback procedure: the chance of any false pass is at most ``1 - LEVEL``.
    """
    best, risk = None, 0.0
    for place, (right, total) in enumerate(zip(hits, totals, strict=True)):
        risk += (1 - LEVEL) / len(THRESHOLDS)
        if lower_bound(right, total, risk) >= precision:
            best = place
        else:
            risk = 0.0
    return best


def _rows_to_settle(
    hits: np.ndarray, totals: np.ndarray, precision: float, population: int
) -> int | None:
    drawn = totals[-1]
    for more in range(10, min(population, LARGEST_AUDIT) - drawn, 10):
        growth = 1 + more / drawn
        if (best := _lowest_proven(hits * growth, totals * growth, precision)) is not None:
            return more if more <= WORTH_CHECKING * population * totals[best] / drawn else None
    return None
