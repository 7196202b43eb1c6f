"""Notice a topic that has appeared since the views were fitted."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from textviews._utils.typing import Bools
from textviews.trust.topics import MIN_TOPIC_SIZE, find_topics
from textviews.workflow import Workspace

# The fitted views lack a new topic's words, so its texts get a low confidence: below this quantile
# of the fitted texts'.
OUTLIER_QUANTILE = 0.1
# The probability of a needless trial refit, in a run whose new texts are like the fitted ones.
SIGNIFICANCE_LEVEL = 0.001


def count_excess_outliers(workspace: Workspace, ledger: pd.DataFrame) -> int:
    """Count the unseen texts of low confidence beyond those expected, or 0 if not significant."""
    assessment, rows = workspace.model.assessment_, workspace.distinct.first_row
    rows = rows[(assessment.known & ~assessment.novel & pd.isna(workspace.corpus.labels))[rows]]
    is_unseen, confidence = ledger["unseen"].to_numpy()[rows], assessment.confidence[rows]
    if is_unseen.all() or workspace.settings.closed:
        return 0
    is_outlier = confidence[is_unseen] < np.quantile(confidence[~is_unseen], OUTLIER_QUANTILE)
    excess = int(is_outlier.sum() - OUTLIER_QUANTILE * len(is_outlier))
    p_value = binom.sf(is_outlier.sum() - 1, len(is_outlier), OUTLIER_QUANTILE)
    return excess if p_value < SIGNIFICANCE_LEVEL and excess > MIN_TOPIC_SIZE else 0


def find_new_topics(workspace: Workspace, is_reported: Bools) -> tuple[list[dict[str, Any]], Bools]:
    """Describe the uncovered topics that no run has reported, and mark the rows of all topics.

    A topic is new unless most of its rows were in a reported one.
    """
    is_novel, is_marked, new_topics = workspace.model.assessment_.novel, is_reported.copy(), []
    if np.count_nonzero(is_novel & ~is_reported) < MIN_TOPIC_SIZE:
        return [], is_marked
    for topic in find_topics(is_novel, workspace.distinct, workspace.store):
        is_marked[topic.rows] = True
        if is_reported[topic.rows].mean() <= 0.5:
            ids = [workspace.corpus.ids[row] for row in topic.typical]
            new_topics.append({"size": topic.size, "words": topic.words, "ids": ids})
    return new_topics, is_marked
