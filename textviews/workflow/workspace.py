"""A corpus, its features, its answers and the current model."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

import pandas as pd

from textviews._utils.notes import Note
from textviews.classifier import MultiViewClassifier
from textviews.errors import InputError
from textviews.learning.evidence import Evidence
from textviews.settings import NONE, Settings
from textviews.tables import Corpus, Source, read_corpus, write_table
from textviews.tables.table import FilePath
from textviews.trust.topics import Topic, find_topics
from textviews.views.store import FeatureStore
from textviews.views.text.distinct import DistinctTexts
from textviews.workflow.audit import draw_audit
from textviews.workflow.examples import fit_with_absent_examples, select_absent_examples
from textviews.workflow.findings import Findings
from textviews.workflow.models import documents_of, new_model, table_settings
from textviews.workflow.results import result_columns
from textviews.workflow.sheets import pick_rows
from textviews.workflow.summary import Summary, Tally

# Labels may grow by this share before they are held out and scored again.
UNTESTED_SHARE = 0.1


class Workspace:
    """What the command, the functions, jobs, the cluster and the review page all work on.

    Each part is worked out when it is first asked for, and never changes. New answers make a new
    workspace on the same features, so one thread can read this one while another fits the next.

    Parameters
    ----------
    corpus : Corpus
    settings : Settings
    distinct, store, model : default=None
        Parts that are at hand already. The model's results must be for this corpus's rows.
    evidence : Evidence, default=None
        An earlier model's, for the next to reuse.
    """

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        *,
        distinct: DistinctTexts | None = None,
        store: FeatureStore | None = None,
        model: MultiViewClassifier | None = None,
        evidence: Evidence | None = None,
    ) -> None:
        self.corpus, self.settings, self.evidence = corpus, settings, evidence
        given = {"distinct": distinct, "store": store, "model": model}
        vars(self).update({name: part for name, part in given.items() if part is not None})

    @classmethod
    def open(cls, source: Source, settings: Settings) -> Self:
        """Read the documents and their labels."""
        return cls(read_corpus(source, settings), settings)

    def with_corpus(self, corpus: Corpus, settings: Settings | None = None) -> Self:
        """Return a workspace for the same documents with other answers, or other classes."""
        settings = settings or self.settings
        return type(self)(corpus, settings, distinct=self.distinct, store=self.store)

    def following(self, earlier: Workspace) -> Self:
        """Return a workspace that is quicker to fit, if this one only adds a few labels.

        ``earlier`` is a fitted one of the same rows. The answers are then near those of a full fit.
        """
        evidence, corpus = earlier.model.evidence_, self.corpus
        n_labels = pd.notna(corpus.labels).sum()
        if (
            corpus.multilabel
            or (self.classes, corpus.classes) != (earlier.classes, earlier.corpus.classes)
            or n_labels > len(evidence.rows) * (1 + UNTESTED_SHARE)
            or (corpus.labels[evidence.rows] != earlier.corpus.labels[evidence.rows]).any()
        ):
            return self
        parts: dict[str, Any] = {"distinct": self.distinct, "store": self.store}
        return type(self)(corpus, self.settings, **parts, evidence=evidence)

    @cached_property
    def distinct(self) -> DistinctTexts:
        return DistinctTexts.of(documents_of(self.corpus))

    @cached_property
    def store(self) -> FeatureStore:
        for note in self.corpus.notes:
            if note.kind == "empty text":
                raise InputError(f"{note} Name the column that has the text with --text-column.")
        return new_model(self.settings).build_views(self.distinct)

    @cached_property
    def absent_examples(self) -> pd.DataFrame:
        """The labelled documents that the corpus lacks but the model can learn from."""
        return select_absent_examples(self.corpus)

    @cached_property
    def classes(self) -> list[str]:
        """The classes that have a label or were named."""
        labels = {*self.corpus.labels, *self.absent_examples["label"]} - {None}
        labeled = set().union(*labels) - {NONE} if self.corpus.multilabel else labels
        return sorted(labeled.union(self.corpus.classes))

    @property
    def can_fit(self) -> bool:
        return len(self.classes) > 1

    @cached_property
    def model(self) -> MultiViewClassifier:
        if not self.can_fit:
            raise self._too_few_classes()
        corpus = self.corpus
        other_class = self.settings.other_class and corpus.spell(self.settings.other_class)
        settings = self.settings.replace(classes=corpus.classes, other_class=other_class)
        model = new_model(settings, corpus.multilabel)
        if len(examples := self.absent_examples):
            model = fit_with_absent_examples(model, corpus, examples, self.distinct, self.store)
        else:
            about: dict[str, Any] = {"ids": corpus.ids, "reasons": corpus.reasons}
            model.fit(
                self.distinct, corpus.labels, **about, store=self.store, evidence=self.evidence
            )
        model.table_settings_ = table_settings(self.settings, corpus)
        return model

    def fit(self) -> Self:
        """Do the slow work now."""
        _ = self.results
        return self

    @cached_property
    def results(self) -> pd.DataFrame:
        """The columns that are added to the user's table."""
        return result_columns(self.model, self.model.assessment_, self.corpus, self.settings)

    @property
    def frame(self) -> pd.DataFrame:
        return self.corpus.with_results(self.results)

    @cached_property
    def topics(self) -> list[Topic]:
        """The topics that no label covers, the largest first."""
        novel = (self.results["review_reason"] == "new topic").to_numpy(bool)
        return find_topics(novel, self.distinct, self.store)

    @cached_property
    def findings(self) -> Findings:
        return Findings.of(
            self.corpus, self.distinct, self.model, self.results, self.topics, self.settings
        )

    @property
    def notes(self) -> list[Note]:
        """What reading found and, once there is a model, what fitting found."""
        return [*self.corpus.notes, *(self.model.notes_ if "model" in vars(self) else [])]

    @property
    def summary(self) -> Summary:
        tally = Tally.of(self.results)
        return Summary(self.notes, tally, self.findings)

    def suggest(self, n: int) -> pd.DataFrame:
        """Return a sheet of the ``n`` unlabelled texts that would teach most."""
        model, results = (self.model, self.results) if self.can_fit else (None, None)
        return pick_rows(self.corpus, self.distinct, self.store, model, results, self.settings, n)

    def audit(self, n: int) -> pd.DataFrame:
        """Return a sheet of ``n`` random predictions: the table's own, if it is our output."""
        in_hand = self.corpus.predictions
        if in_hand is None and not self.can_fit:
            raise InputError(
                "There are no predictions to audit yet: first label a few rows of each class."
            )
        results = self.results if in_hand is None else in_hand
        return draw_audit(self.corpus, results, n, self.settings.random_state)

    def write(self, output: FilePath) -> list[Note]:
        """Write the table with its results, whole or not at all."""
        return write_table(self.frame, output, self.settings)

    def _too_few_classes(self) -> InputError:
        for note in self.corpus.notes:
            if note.kind == "unused answers":
                return InputError(f"There are too few labels. {note}")
        if self.classes:
            return InputError(
                f"Only one class, {self.classes[0]!r}, has labels: "
                f"label a few rows of another class, or as {NONE} if they have none."
            )
        remedy = "name the classes with --class, or label a few rows in textviews review"
        if self.corpus.label_column is not None:
            return InputError(
                f"No row has a label in column {self.corpus.label_column!r}: {remedy}."
            )
        return InputError(
            f"There are no labels: no column is named 'label' (there are "
            f"{', '.join(map(repr, self.corpus.frame.columns))}). Name one with --label-column, "
            f"add --labels FILE, {remedy}."
        )
