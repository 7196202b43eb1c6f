"""Documents with their annotations."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from textviews._utils.notes import Note
from textviews._utils.typing import Ints
from textviews.settings import Settings
from textviews.tables.answers.files import read_label_files
from textviews.tables.answers.matching import Documents
from textviews.tables.answers.outputs import add_results
from textviews.tables.answers.records import LabelFile
from textviews.tables.answers.resolution import Resolution
from textviews.tables.answers.summary import describe_resolution


@dataclass(eq=False, repr=False)
class Corpus:
    """A table of documents and their annotations, as `read_corpus` returns it.

    Attributes
    ----------
    frame : DataFrame
        Every input row and column, without the result columns if the input was an output.
    texts : list of str
        The text columns, joined; "" for an empty document.
    text_columns, label_column, id_column
        The columns that were used; None for one that the table lacks.
    feature_values : DataFrame or None
        The feature columns.
    labels : ndarray of shape (n_rows,)
        For each row None, a class name or, if ``multilabel``, a tuple of tags.
    reasons : ndarray of shape (n_rows,)
        Why each label was asked for; "" if it was not.
    conflicts : ndarray of shape (n_rows,)
        Whether annotators disagree on the row, or the order of its answers is unknown.
    document_notes : dict
        The free-text notes, by row.
    classes : dict
        The classes that were named, with their descriptions.
    renames : list of (action, old, new)
        The logged renames that are in force, oldest first.
    answers : DataFrame
        In order, the answered rows of sheets, audit rows even if blank, and the logs' answers:
        ``row``, ``label``, ``reason``, ``guess``, ``confidence``, ``sheet`` (equal for the rows
        of one), ``audit_size``, ``audit_draw``, ``time``, ``source``, ``annotator``, ``action``.
    absent : DataFrame
        The labelled documents that the table lacks: ``id``, ``text_digest``, ``label``,
        ``reason`` and, if a label file has it, ``text``.
    stored_examples : StoredExamples or None
        A job's hashed terms of absent documents.
    notes : list of Note
        What was read, and what deserves a look, for the summary.
    """

    frame: pd.DataFrame
    documents: Documents
    text_columns: tuple[Hashable, ...]
    label_column: Hashable | None
    id_column: Hashable | None
    feature_columns: list[Hashable]
    settings: Settings
    earlier_results: pd.DataFrame | None
    files: list[LabelFile]
    table_notes: list[Note]
    origins: list[Any] = field(default_factory=list)
    stored_examples: Any = None

    def __post_init__(self) -> None:
        other_columns = {str(name) for name in self.frame.columns if name != self.label_column}
        self.resolution = resolution = Resolution(
            self.documents, self.files, other_columns, self.settings
        )
        self.texts, self.labels = self.documents.texts, resolution.labels
        self.reasons, self.conflicts = resolution.reasons, resolution.conflicts
        self.answers, self.absent = resolution.answers, resolution.absent
        self.document_notes, self.read_label = resolution.document_notes, resolution.parser
        self.multilabel, self.renames = resolution.parser.multilabel, resolution.parser.renames
        self.classes = resolution.parser.naming.classes
        self.notes = [*self.table_notes, *describe_resolution(resolution)]

    @property
    def ids(self) -> list[str]:
        """Each row's id as typed, or the digest of its text if it has none."""
        return self.documents.ids

    @property
    def digests(self) -> list[str]:
        return self.documents.digests

    @property
    def feature_values(self) -> pd.DataFrame | None:
        return self.frame[self.feature_columns] if self.feature_columns else None

    def spell(self, name: str) -> str:
        """Return a class's current name, after renaming."""
        return self.read_label.naming(name)

    @property
    def predictions(self) -> pd.DataFrame | None:
        """The results as they were written, if the input was an output."""
        if (checks := self.earlier_results) is None:
            return None
        return pd.DataFrame(
            {
                "predicted_label": self.read_label.parse_cells(checks["prediction"].tolist()),
                "confidence": checks["confidence"].to_numpy(),
                "label_source": checks["source"].array,
            }
        )

    def with_answers(self, *sources: Any, settings: Settings | None = None) -> Self:
        """Return the same documents with further label files or tables joined last.

        An `AnswerLog` among ``sources`` replaces the corpus's log. ``settings`` may have other
        ``classes`` and another ``rename``.
        """
        settings = settings or self.settings
        files = [*self.files, *read_label_files(sources, settings)]
        logs = [file for file in files if file.log_path]
        files = [file for file in files if not file.log_path] + logs[-1:]
        return replace(self, files=files, settings=settings)

    def take(self, rows: Ints) -> Self:
        """Return the rows at the ascending indices ``rows``, to fit a model on."""
        subset, documents = copy(self), self.documents
        subset.texts = [self.texts[row] for row in rows]
        subset.documents = Documents(
            documents.typed_ids.iloc[rows], subset.texts, documents.input_labels[rows]
        )
        subset.frame, subset.earlier_results = self.frame.iloc[rows], None
        subset.labels, subset.reasons = self.labels[rows], self.reasons[rows]
        subset.conflicts, subset.document_notes = self.conflicts[rows], {}
        new_rows = np.full(len(self.texts), -1)
        new_rows[documents.first_copy[rows]] = subset.documents.first_copy
        answers = self.answers.assign(row=new_rows[self.answers["row"]])
        subset.answers = answers[answers["row"] >= 0]
        return subset

    def with_results(self, results: pd.DataFrame, like: pd.Series | None = None) -> pd.DataFrame:
        """Return the frame with the result columns, whose rows are matched by position.

        Predictions take the type of the label column, or of the labels ``like``.
        """
        notes = None
        if self.resolution.has_notes:
            notes = list(map(self.document_notes.get, self.documents.first_copy.tolist()))
        return add_results(
            self.frame, results, self.texts, self.label_column, self.settings, like, notes
        )
