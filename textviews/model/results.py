"""What a model made of the corpus that it was fitted on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from textviews._utils.features import Features
from textviews._utils.storable import storable
from textviews._utils.typing import Bools, Floats, Ints
from textviews.learning.copies import LEAST_SIMILARITY, Signatures
from textviews.learning.evidence import Evidence
from textviews.learning.loop import NEVER_SHARED, Round, StopReason
from textviews.learning.targets import Targets
from textviews.model.predictor import Featurize, Predictor
from textviews.trust.assessment import Assessment
from textviews.trust.estimate import Estimate
from textviews.views.store import features as store
from textviews.views.text.distinct import DistinctTexts, digest, find
from textviews.views.text.documents import is_blank


@storable(
    "results",
    *("assessment", "labeled_iter", "digests", "digest_rows", "evidence", "estimate"),
    *("history", "stop_reason", "view_weights", "view_accuracy"),
    *("caveats", "signatures", "signed", "unknown_names", "kept_rows", "labeled_digests", "copies"),
)
@dataclass(frozen=True)
class Results:
    """An answer for each row, and how the fit went. Texts are known only by their digests."""

    assessment: Assessment
    labeled_iter: Ints
    digests: np.ndarray  # of the distinct texts, sorted
    digest_rows: Ints  # the row that has each one's answer
    evidence: Evidence
    estimate: Estimate | None
    history: list[Round]
    stop_reason: StopReason
    view_weights: dict[str, float]
    view_accuracy: dict[str, float]
    caveats: list[str] = field(default_factory=list)  # why the estimate is wide, or missing
    signatures: Signatures | None = None  # of the texts that were learned from
    signed: np.ndarray | None = None  # those texts' digests
    unknown_names: list[Any] = field(default_factory=list)  # of classes with no example
    kept_rows: Ints | None = None  # the corpus's rows that have an answer here, if not all
    # The labelled texts, sorted, and the answer for an unlabelled copy of each. Not in format 2.
    labeled_digests: np.ndarray | None = None
    copies: Assessment | None = None

    def rows_of(self, texts: list[str], digests: np.ndarray | None = None) -> Ints:
        """Return the row that answers for each text, or -1 if it is new or blank."""
        places = find(digest(texts) if digests is None else digests, self.digests)
        return np.where((places < 0) | is_blank(texts), -1, self.digest_rows[places])

    def recall(
        self,
        rows: Ints,
        predictor: Predictor,
        featurize: Featurize,
        n_jobs: int | None,
    ) -> Assessment:
        """Return the answers in ``rows``. For a -1, predict from ``featurize(its position)``.

        The classifiers were taught their own guesses for the fitted texts, so predicting those
        again would be too confident.
        """
        result, new = predictor.blank(len(rows)), np.flatnonzero(rows < 0)
        result[rows >= 0] = self._get_answers(rows[rows >= 0])
        predictor.assess_into(
            result, new, lambda some, quick: featurize(new[some], quick), n_jobs, self.answer_copies
        )
        return result

    def _get_answers(self, rows: Ints) -> Assessment:
        """Return the answers for further, unlabelled documents with the texts of ``rows``."""
        answers = self.assessment[rows]
        if self.labeled_digests is not None and self.copies is not None:
            labeled_rows, copy_indices = self._labeled_rows
            matches = labeled_rows.get_indexer(rows)
            answers[matches >= 0] = self.copies[copy_indices[matches[matches >= 0]]]
        return answers

    @cached_property
    def _labeled_rows(self) -> tuple[pd.Index, Ints]:
        """The rows that answer for the labelled texts still here, and those texts' indices."""
        assert self.labeled_digests is not None
        indices = find(self.labeled_digests, self.digests)
        rows = pd.Index(self.digest_rows[indices[indices >= 0]])
        rows.get_indexer(rows[:1])  # builds the hash table before threads can race to
        return rows, np.flatnonzero(indices >= 0)

    def of_sample(self) -> Results:
        """Return only the answers that can't be predicted again: the sample's, and people's."""
        if len(self.digests) <= store.SAMPLE_SIZE or self.signed is None:
            return self
        is_kept = self.labeled_iter[self.digest_rows] == 0
        places = find(self.signed, self.digests)
        is_kept[places[places >= 0]] = True
        if is_kept.all():
            return self
        rows = self.digest_rows[is_kept]
        return replace(
            self,
            assessment=self.assessment[rows],
            labeled_iter=self.labeled_iter[rows],
            digests=self.digests[is_kept],
            digest_rows=np.arange(len(rows), dtype=np.int32),
            kept_rows=rows if self.kept_rows is None else self.kept_rows[rows],
        )

    def answer_copies(self, result: Assessment, features: Features) -> None:
        """Give near-copies of the fitted texts their originals' answers."""
        if self.signatures is None or self.signatures.checksums is None or self.signed is None:
            return
        nearest, similarity = self.signatures.nearest(new := Signatures.of(features))
        copies = np.flatnonzero(similarity >= LEAST_SIMILARITY)
        places = find(self.signed[nearest[copies]], self.digests)
        originals = self._get_answers(self.digest_rows[places])
        # One word can change a class, so an edited text only loses its excess confidence.
        own = result[copies]
        agrees = (own.chosen == originals.chosen).all(axis=1)
        is_too_sure = agrees & (own.confidence > originals.confidence)
        is_same = (similarity == 1) & (self.signatures.checksums[nearest] == new.checksums)
        taken = (places >= 0) & (is_too_sure | is_same[copies])
        result[copies[taken]] = originals[taken]

    def carried(self, corpus: DistinctTexts, targets: Targets, by_text: Assessment) -> Results:
        """Return results for another corpus, given its rows' labels and its texts' answers."""
        assessment = by_text[corpus.of_row]
        human, labels = targets.rows, targets.matrix(targets.rows)
        differs = np.zeros(len(targets), bool)
        differs[human] = (assessment.probabilities[human] != labels).any(axis=1)
        assessment[human] = Assessment.certain(labels)
        # The row that stands for a text is one that has the text's own answer, if any has.
        order = np.lexsort((differs, corpus.of_row))
        digest_rows = order[np.unique(corpus.of_row[order], return_index=True)[1]]

        places = find(corpus.digests, self.digests)
        rounds = self.labeled_iter[self.digest_rows[places]]
        rounds[(rounds == 0) | (places < 0)] = NEVER_SHARED

        own_rows = self.digest_rows if self.kept_rows is None else self.kept_rows
        by_row = np.argsort(own_rows)
        held_out = by_row[np.searchsorted(own_rows, self.evidence.rows, sorter=by_row)]
        rows = find_labeled(self.digests[held_out], self.evidence.labels, corpus, targets)
        return replace(
            self,
            assessment=assessment,
            labeled_iter=np.where(targets.labeled, 0, rounds[corpus.of_row]),
            digests=corpus.digests,
            digest_rows=digest_rows,
            kept_rows=None,
            evidence=replace(self.evidence, rows=rows)[rows >= 0],
        )

    def averaged_with(self, earlier: Results, rows: Bools) -> Results:
        """Return a copy with the mean of both answers in ``rows``."""
        new, old = self.assessment, earlier.assessment
        rows = rows & new.known & old.known
        probabilities = new.probabilities.copy()
        probabilities[rows] = (probabilities[rows] + old.probabilities[rows]) / 2
        novelty = np.where(rows, (new.novelty + old.novelty) / 2, new.novelty)
        return replace(self, assessment=replace(new, probabilities=probabilities, novelty=novelty))


def find_labeled(
    digests: np.ndarray, labels: Ints | Floats, corpus: DistinctTexts, targets: Targets
) -> Ints:
    """Return a row of the corpus that has each text with that same label, or -1."""

    def keys(digests: np.ndarray, labels: Ints | Floats) -> list[tuple[bytes, str]]:
        return list(zip(digests.tolist(), map(str, labels.tolist()), strict=True))

    rows = targets.rows
    found = keys(corpus.digests[corpus.of_row[rows]], targets.labels[rows])
    row_of = dict(zip(found, rows.tolist(), strict=True))
    return np.array([row_of.get(key, -1) for key in keys(digests, labels)], int)
