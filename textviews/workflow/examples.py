"""Fit a model on a corpus and on the labelled documents that the corpus lacks."""

from __future__ import annotations

from copy import copy

import numpy as np
import pandas as pd

from textviews.classifier import MultiViewClassifier
from textviews.tables import Corpus
from textviews.views.store import FeatureStore
from textviews.views.store.parts import Part
from textviews.views.text.distinct import DistinctTexts, digest
from textviews.workflow.models import documents_of


def select_absent_examples(corpus: Corpus) -> pd.DataFrame:
    """Return the rows of ``corpus.absent`` that have a text or stored terms to learn from."""
    absent, stored = corpus.absent, corpus.stored_examples
    is_stored = absent["text_digest"].isin(stored.by_digest.keys() if stored else ())
    absent = absent[(absent["text"] != "") | is_stored]
    return absent[
        ~absent["text_digest"].isin(corpus.documents.find_copies(set(absent["text_digest"])))
    ]


def fit_with_absent_examples(
    model: MultiViewClassifier,
    corpus: Corpus,
    examples: pd.DataFrame,
    distinct: DistinctTexts,
    store: FeatureStore,
) -> MultiViewClassifier:
    """Fit ``model`` with ``examples`` as further rows, and return it for the corpus's rows."""
    stored, training_store = corpus.stored_examples, copy(store)
    usable_digests = stored.list_usable(store.featurizer) if stored else []
    examples = examples[(examples["text"] != "") | examples["text_digest"].isin(usable_digests)]
    # An example's digest stands in for its missing text, as the key of its features in the store.
    texts = examples["text"].mask(examples["text"] == "", examples["text_digest"]).tolist()
    if keys := examples.loc[examples["text"] == "", "text_digest"].tolist():
        part = Part(digest(keys), stored.transform(keys, store.featurizer))
        training_store.parts = [*store.parts, part]
    model.fit(
        DistinctTexts.of([*documents_of(corpus), *texts]),
        np.concatenate([corpus.labels, examples["label"].to_numpy()]),
        ids=[*corpus.ids, *examples["id"]],
        reasons=[*corpus.reasons, *examples["reason"]],
        store=training_store,
    )
    return model.carried(distinct, corpus.labels, store=store, ids=corpus.ids)
