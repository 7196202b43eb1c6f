"""One fit of the model, with its results indexed by the rows of the full corpus."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from textviews._utils.typing import Ints
from textviews._utils.wording import listing
from textviews.review.snapshot import AnnotationSnapshot, count_class_names, to_class_names
from textviews.settings import NONE
from textviews.trust.decision import decide
from textviews.trust.estimate import Estimate
from textviews.trust.topics import Topic, find_topics
from textviews.views.text.records import with_columns
from textviews.workflow import Workspace

# One for each number key.
TOP_CLASS_COUNT = 9
# An estimate with a wider interval is not shown, because it would only mislead.
MAX_INTERVAL_WIDTH = 0.5
# Clustering groups even unrelated outliers. A group is offered as a topic only if one of its words
# occurs in at least MIN_WORD_SUPPORT of its COHERENCE_SAMPLE_SIZE most typical documents.
MIN_WORD_SUPPORT = 3
COHERENCE_SAMPLE_SIZE = 20


def get_usable_estimate(workspace: Workspace) -> Estimate | None:
    estimate = workspace.model.estimate_ if workspace.can_fit else None
    return estimate if estimate and estimate.high - estimate.low <= MAX_INTERVAL_WIDTH else None


class FittedModel:
    """A fitted ``workspace``, whose corpus is the ``rows`` of the one in ``snapshot``.

    Attributes
    ----------
    is_exact : bool
        Whether it was fitted on all rows, without reusing an earlier model's out-of-fold scores.
    sampling_weight : float
        The number of unlabelled rows of the full corpus for each one in ``rows``.
    predicted_counts : Counter
        The estimated number of unlabelled rows of the full corpus in each class.
    coverage : float or None
        The fraction of the unlabelled rows that need no review.
    topics : list of Topic
        The coherent topics that no class covers.
    label_warnings : dict
        For each row whose label may be an error, the reason. The most probable error is first.
    """

    def __init__(self, snapshot: AnnotationSnapshot, workspace: Workspace, rows: Ints) -> None:
        self.snapshot, self.workspace, self.rows = snapshot, workspace, rows
        self.model, findings = workspace.model, workspace.findings
        row_count = len(snapshot.corpus.texts)
        self.is_exact = len(rows) == row_count and workspace.evidence is None
        results = workspace.results[workspace.results["label_source"] != "human"]
        self.sampling_weight = (row_count - len(snapshot.labeled_rows)) / max(len(results), 1)
        counts = count_class_names(results["predicted_label"].dropna().tolist())
        self.predicted_counts = Counter(
            {name: round(self.sampling_weight * count) for name, count in counts.items()}
        )
        self.coverage = 1 - float(results["needs_review"].mean()) if len(results) else None
        self.topics = list(filter(self._is_coherent, findings.topics))
        self.label_warnings = {
            int(rows[row]): f"A copy is labelled differently: {listing(labels)}"
            for row, labels in findings.conflicts[["row", "labels"]].itertuples(index=False)
        } | {
            int(rows[row]): f"Reads like {', '.join(to_class_names(predicted)) or NONE}"
            for row, predicted in findings.suspects[["row", "guess"]].itertuples(index=False)
        }

    @cached_property
    def unassigned_topics(self) -> list[Topic]:
        """The topics among the rows that fit no class, or are labelled or predicted NONE."""
        workspace = self.workspace
        labels = workspace.results["predicted_label"]
        is_none = np.array([to_class_names(label) == [NONE] for label in labels.dropna()])
        if not is_none.any():
            return self.topics
        is_unassigned = (workspace.results["review_reason"] == "new topic").to_numpy(bool).copy()
        is_unassigned[labels.notna().to_numpy()] |= is_none
        topics = find_topics(is_unassigned, workspace.distinct, workspace.store)
        return list(filter(self._is_coherent, topics))

    def has_current_classes(self, snapshot: AnnotationSnapshot) -> bool:
        """Return whether each of the model's class names still has its meaning in ``snapshot``."""
        is_renamed = self.snapshot.corpus.renames != snapshot.corpus.renames
        return not is_renamed and {*snapshot.classes, NONE}.issuperset(self.model.classes_)

    def predict_rows(self, rows: list[int], *, explain: bool = False) -> list[dict[str, Any]]:
        """Return a prediction for each of ``rows``, which need not be among the fitted ones."""
        if not rows:
            return []
        corpus = self.snapshot.corpus
        columns = None if corpus.feature_values is None else corpus.feature_values.iloc[rows]
        texts = with_columns([corpus.texts[row] for row in rows], columns)
        assessment, classes = self.model.assess(texts), self.model.classes_
        decision = decide(assessment, self.workspace.settings.min_confidence)
        ranking = np.argsort(-assessment.probabilities, axis=1, kind="stable")
        predictions = [
            {
                "labels": classes[decision.chosen[index]].tolist(),
                "confidence": float(np.nan_to_num(decision.confidence[index])),
                "reason": decision.reason[index],
                "top_classes": classes[ranking[index, :TOP_CLASS_COUNT]].tolist(),
            }
            for index in range(len(rows))
        ]
        if explain:
            table = self.model.explain(texts).rename(columns={"label": "explained_class"})
            for prediction, explanation in zip(predictions, table.to_dict("records"), strict=True):
                prediction |= explanation
        return predictions

    def rank_rows(self, class_name: str) -> Ints:
        """Return the fitted rows in descending order of their probability of ``class_name``."""
        is_class = self.model.classes_ == class_name
        probabilities = self.model.label_distributions_[:, is_class].sum(axis=1)
        return self.rows[np.argsort(-probabilities, kind="stable")]

    def get_label_warning(self, row: int, snapshot: AnnotationSnapshot) -> str | None:
        """Return why the label of ``row`` may be an error, unless it was confirmed or changed."""
        is_changed = snapshot.get_labels(row) != self.snapshot.get_labels(row)
        return (
            None if is_changed or row in snapshot.confirmed_rows else self.label_warnings.get(row)
        )

    def get_suspect_rows(self, snapshot: AnnotationSnapshot) -> list[int]:
        return [row for row in self.label_warnings if self.get_label_warning(row, snapshot)]

    def _is_coherent(self, topic: Topic) -> bool:
        rows = topic.rows[:COHERENCE_SAMPLE_SIZE]
        texts = [self.workspace.corpus.texts[row].casefold() for row in rows]
        supports = (sum(word.casefold() in text for text in texts) for word in topic.words)
        return max(supports, default=0) >= MIN_WORD_SUPPORT
