"""People label rows, but a model learns from distinct texts. This goes between the two."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textviews._utils.checks import check_rows
from textviews._utils.linalg import one_hot
from textviews._utils.typing import Floats, Ints
from textviews.errors import InputError
from textviews.learning.loop import NEVER_SHARED
from textviews.learning.targets import Origin, Targets
from textviews.trust.assessment import Assessment
from textviews.trust.tagging import LEAST_THRESHOLD
from textviews.views.text.distinct import DistinctTexts
from textviews.views.text.documents import check_texts, is_blank


class CorpusLabels:
    """People's labels, by row and by distinct text.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
    by_row, by_text : Targets
        A text whose rows disagree has their commonest label, and a blank one has none, since it
        says nothing of other blank rows.
    row_of : ndarray of shape (n_texts,)
        The row that stands for each text: one that has the text's label, if it has any.
    votes, n_votes : ndarray of shape (n_labeled_texts, n_classes), and (n_labeled_texts,)
        How many of each labelled text's rows have each label, and any label.
    ids, reasons
        By row, as given to ``fit``.
    """

    def __init__(
        self,
        classes: NDArray[Any],
        by_row: Targets,
        corpus: DistinctTexts,
        ids: ArrayLike | None,
        reasons: ArrayLike | None,
    ) -> None:
        self.text_of = text_of = corpus.of_row
        check_rows("y", by_row.origins, len(text_of), "X")
        self.classes, self.by_row = classes, by_row

        rows = self.by_row.rows
        voters = rows[~is_blank(corpus.take(text_of[rows]))]
        texts, places = np.unique(text_of[voters], return_inverse=True)
        self.votes = one_hot(places, len(texts)).T @ by_row.matrix(voters)
        self.n_votes = np.bincount(places, minlength=len(texts))
        if by_row.multilabel:
            winners = by_row.labels[voters[_commonest(places, by_row.labels[voters])]]
        else:
            winners = self._winners(self.votes)
        unlabeled = by_row[corpus.first_row].without(np.arange(len(corpus)))
        self.by_text = unlabeled.with_labels(texts, winners, Origin.PERSON)

        agreeing = rows[~self.by_row[rows].differs_from(self.by_text[text_of[rows]])]
        self.row_of = corpus.first_row.copy()
        self.row_of[text_of[agreeing]] = agreeing
        self.ids = ids
        self.reasons = np.full(len(text_of), "", object)
        if reasons is not None:
            self.reasons = np.array(check_texts(reasons), object)
            check_rows("reasons", self.reasons, len(text_of), "X")

    def assess_copies(self, priors: Floats) -> Assessment:
        """Return the answer for an unlabelled copy of each labelled text, in ``by_text`` order.

        Each label on a copy is one observation, and ``priors``, the model's probabilities without
        those labels, count as one more. Where the labels differ, every label that was given also
        counts as much as all the observations, so that the copies need review.
        """
        counts = self.n_votes[:, None]
        fractions, labels = self.votes / counts, self.by_text.matrix(self.by_text.rows)
        probabilities = (self.votes + priors) / (counts + 1)
        if self.by_text.multilabel:  # below every threshold, so that a copy gains no tag
            probabilities = np.where(labels, probabilities, LEAST_THRESHOLD * probabilities)
        is_disputed = (fractions > 0) & (fractions < 1)
        even = np.where(is_disputed, 0.5, fractions)
        if not self.by_text.multilabel:
            even /= even.sum(axis=1, keepdims=True)
        rows = is_disputed.any(axis=1)
        probabilities[rows] = (fractions[rows] + even[rows]) / 2
        # A tie goes to the text's own label.
        probabilities += (labels - probabilities) / 1000
        return Assessment.certain(probabilities.astype(np.float32))

    def complete(self, result: Assessment, copies: Assessment) -> None:
        """Copy each text's result to its other rows, and put the human labels over all.

        ``copies`` is from `assess_copies`.
        """
        result[self.row_of[self.by_text.rows]] = copies
        originals = self.row_of[self.text_of]
        others = np.flatnonzero(originals != np.arange(len(originals)))
        result[others] = result[originals[others]]
        result[self.by_row.rows] = Assessment.certain(self.by_row.matrix(self.by_row.rows))

    def rounds_by_row(self, texts: Ints, rounds: Ints) -> Ints:
        """Return ``labeled_iter_``, given the rounds of the texts that were learned from."""
        by_text = np.full(len(self.row_of), NEVER_SHARED, np.int32)
        by_text[texts] = np.where(rounds == 0, NEVER_SHARED, rounds)
        return np.where(self.by_row.labeled, 0, by_text[self.text_of])

    def _winners(self, votes: Floats) -> Ints:
        """Return each text's commonest label, except that every class keeps a text."""
        # Ties go by the classes' votes on all the texts, and so not by how their names sort.
        order = np.lexsort(-votes[::-1]) if len(votes) else np.arange(votes.shape[1])
        labels = order[votes[:, order].argmax(axis=1)]
        for lost in order[votes.any(axis=0)[order] & ~np.isin(order, labels)]:
            spare = (np.bincount(labels)[labels] > 1) & (votes[:, lost] > 0)
            if not spare.any():
                raise InputError(
                    f"Every example of {self.classes.tolist()[lost]!r} has the same text as an "
                    "example of another class: label a different document."
                )
            labels[spare.argmax()] = lost
        return labels


def _commonest(texts: Ints, tags: Floats) -> Ints:
    """Return, for each text in order, a row that has its commonest set of tags."""
    pairs = np.c_[texts, np.packbits(tags > 0.5, axis=1)]
    _, rows, counts = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    rows = rows[np.lexsort((-counts, texts[rows]))]
    return rows[np.unique(texts[rows], return_index=True)[1]]
