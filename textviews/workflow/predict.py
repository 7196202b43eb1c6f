"""Label new documents with a fitted model, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pandas as pd

from textviews._utils.progress import reporting
from textviews.classifier import MultiViewClassifier
from textviews.settings import Settings
from textviews.tables import Corpus
from textviews.workflow.models import documents_of
from textviews.workflow.results import result_columns
from textviews.workflow.summary import Summary, Tally


def predict_rows(model: MultiViewClassifier, corpus: Corpus, settings: Settings) -> pd.DataFrame:
    """Return the result columns. A row that has a human label keeps it."""
    return result_columns(model, model.assess(documents_of(corpus)), corpus, settings)


def predict_batches(
    model: MultiViewClassifier, corpora: Iterable[Corpus], settings: Settings, summary: Summary
) -> Iterator[pd.DataFrame]:
    """Yield each batch with its result columns, and add it to ``summary``."""
    for corpus in corpora:
        with reporting(None):
            results = predict_rows(model, corpus, settings)
        # The log's answers about other documents are expected here, since a batch is only a part.
        notes = [note for note in corpus.notes if note.kind != "set aside"]
        summary.add(Summary(notes, Tally.of(results)))
        yield corpus.with_results(results)
