"""Intervals for a share of right answers."""

from __future__ import annotations

from scipy.special import betaincinv

# Every interval, and every promise of precision, holds at least this often.
LEVEL = 0.9


def lower_bound(right: float, total: float, risk: float) -> float:
    """Return the Clopper-Pearson bound that the true share falls below with chance ``risk``."""
    return float(betaincinv(right, total - right + 1, risk)) if right > 0 else 0.0


def interval(right: float, wrong: float, total: float) -> tuple[float, float]:
    """Return an exact interval. Answers that are neither right nor wrong widen both its ends.

    Examples
    --------
    >>> [round(end, 2) for end in interval(80, 20, 100)]
    [0.72, 0.86]
    """
    risk = (1 - LEVEL) / 2
    return lower_bound(right, total, risk), 1 - lower_bound(wrong, total, risk)
