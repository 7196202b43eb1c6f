"""The columns that are added to a user's table."""

from __future__ import annotations

from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from textviews.classifier import MultiViewClassifier
from textviews.settings import NONE, Settings
from textviews.tables import Corpus
from textviews.tables.answers.outputs import CONFLICT_REASON
from textviews.trust.assessment import Assessment
from textviews.trust.decision import REASONS, decide
from textviews.workflow.models import documents_of, get_current_class_names


def result_columns(
    model: MultiViewClassifier, assessment: Assessment, corpus: Corpus, settings: Settings
) -> pd.DataFrame:
    """Return what the model makes of each row, with people's labels put over it."""
    decision, is_human = decide(assessment, settings.min_confidence), pd.notna(corpus.labels)
    names = get_current_class_names(model, corpus)
    if model.multilabel_:
        is_given = assessment.known
        labels: Any = pd.Series([list(compress(names, row)) or [NONE] for row in decision.chosen])
        labels = labels.where(is_given, None)
    else:
        is_given = decision.codes >= 0
        labels = pd.Series(_strings(names, decision.codes))
    # Not through the model's classes, since a person may have used one that it never saw.
    answers = pd.Series(corpus.labels[is_human], np.flatnonzero(is_human), object)
    if model.multilabel_ or corpus.multilabel:
        labels = labels.astype(object).mask(is_human, answers).map(_as_list, na_action="ignore")
    else:
        labels[answers.index] = answers

    reasons = np.where(is_human, 0, pd.Index(REASONS).get_indexer(decision.reason))
    reasons[corpus.conflicts] = len(REASONS)
    return pd.DataFrame(
        {
            "predicted_label": labels,
            "confidence": np.where(is_human, 1.0, decision.confidence),
            "label_source": _strings(["none", "model", "human"], np.where(is_human, 2, is_given)),
            "needs_review": reasons > 0,
            "review_reason": _strings([*REASONS, CONFLICT_REASON], reasons),
            **(_explanations(model, corpus, is_given & ~is_human) if settings.explain else {}),
        }
    )


def _explanations(
    model: MultiViewClassifier, corpus: Corpus, wanted: np.ndarray
) -> dict[str, pd.Series]:
    rows, documents = np.flatnonzero(wanted), documents_of(corpus)
    found = model.explain([documents[row] for row in rows]).set_axis(rows)
    spelled = dict(
        zip(model.classes_.tolist(), get_current_class_names(model, corpus), strict=True)
    )
    columns = {
        "runner_up": found["runner_up"].map(spelled),
        "deciding_words": found["words"].map(", ".join),
        "nearest_example": found["nearest"],
    }
    return {
        name: column.astype("string").reindex(range(len(wanted)))
        for name, column in columns.items()
    }


def _strings(values: Any, codes: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(values, dtype="string").take(codes, allow_fill=True)


def _as_list(label: Any) -> list[str]:
    return [label] if isinstance(label, str) else list(label)
