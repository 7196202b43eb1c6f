"""Keep the labelled documents that leave a job's input, so that they go on training its model."""

from __future__ import annotations

import hashlib

import numpy as np
import pandas as pd

from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.classifier import load
from textviews.jobs.job import Job
from textviews.jobs.state import Snapshot, State
from textviews.saving.archive import DAMAGE
from textviews.tables import Corpus, read_corpus
from textviews.tables.answers.summary import MAX_LISTED_ANSWERS
from textviews.views.store.cache import ViewCache
from textviews.views.store.examples import StoredExamples
from textviews.workflow.models import documents_of


def collect_examples(
    job: Job, state: State, previous: Snapshot, previous_ids: pd.Series, corpus: Corpus
) -> StoredExamples:
    """Return the examples for the answers in ``corpus.absent``. Purged answers have none.

    The text of a document that has just left is read from the previous run's output.
    """
    stored = StoredExamples()
    if previous.examples:
        try:
            stored = StoredExamples.read(state.files / previous.examples)
        except (OSError, *DAMAGE) as error:
            raise state.damaged(f"{previous.examples} cannot be read") from error
    absent = corpus.absent
    digests = set(absent["text_digest"])
    examples = {digest: each for digest, each in stored.by_digest.items() if digest in digests}
    # A document without an id has its digest as one, which may be a legacy digest in the log.
    may_have_left = absent["id"].isin(previous_ids) | (absent["id"] == absent["text_digest"])
    missing = absent[~absent["text_digest"].isin(examples) & may_have_left]
    if missing_digests := set(missing["text_digest"]):
        columns = {key: tuple(previous.settings.get(key, ())) for key in _COLUMN_SETTINGS}
        settings = job.replace(labels=(), sheet=None, encoding=None, no_header=False, **columns)
        earlier = read_corpus(
            state.files / previous.published[0].kept,
            settings.replace(id_column=None, label_column=None),
        )
        text_by_digest = dict(zip(earlier.digests, documents_of(earlier), strict=True))
        for legacy_digest, digest in earlier.documents.legacy_digests.items():
            text_by_digest[legacy_digest] = text_by_digest[digest]
        if texts := {
            d: text for d, text in text_by_digest.items() if d in missing_digests and text
        }:
            featurizer, cache = (
                load(state.files / previous.model).featurizer_,
                ViewCache(job.cache_dir),
            )
            examples |= StoredExamples.from_texts(texts, featurizer, cache, job.n_jobs).by_digest
    return StoredExamples(examples)


_COLUMN_SETTINGS = "text_column", "feature_columns"


def describe_departed_examples(corpus: Corpus, previous_ids: pd.Series) -> list[Note]:
    """List the logged answers whose text has left the input since the previous run."""
    departed = corpus.absent[corpus.absent["id"].isin(previous_ids) & (corpus.absent["text"] == "")]
    if departed.empty:
        return []
    template = (
        "The job set aside {rows:#answer} whose text has left the input, and keeps learning from "
        "them. If a text was only edited, give its answer again: {ids}."
    )
    answers = [f"{row.id}={row.label}" for row in departed.itertuples()]
    ids = listing(answers, MAX_LISTED_ANSWERS)
    return [Note("set aside", template, warns=True, rows=len(answers), ids=ids)]


def digest_examples(corpus: Corpus, absent_examples: pd.DataFrame) -> str:
    """Return a digest of the ids and labels of all the examples, present or absent."""
    pairs = {
        (corpus.ids[row], corpus.labels[row]) for row in np.flatnonzero(pd.notna(corpus.labels))
    }
    keys = absent_examples["id"].mask(absent_examples["id"] == "", absent_examples["text_digest"])
    pairs.update(zip(keys, absent_examples["label"], strict=True))
    return hashlib.sha256(repr(sorted(map(repr, pairs))).encode()).hexdigest()
