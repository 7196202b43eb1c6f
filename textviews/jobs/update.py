"""Do the least that brings a job's labels up to date: predict, relearn or refit."""

from __future__ import annotations

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from textviews._utils.typing import Bools
from textviews._utils.wording import count
from textviews.classifier import MultiViewClassifier, load
from textviews.errors import InputError
from textviews.jobs import guards
from textviews.jobs.examples import collect_examples, describe_departed_examples, digest_examples
from textviews.jobs.job import KEYS, Job
from textviews.jobs.ledger import Difference, as_text, new_ledger, respelled
from textviews.jobs.outcome import HeldError, Run
from textviews.jobs.state import Snapshot, State
from textviews.jobs.topics import count_excess_outliers, find_new_topics
from textviews.saving.archive import DAMAGE
from textviews.saving.model import MANIFEST
from textviews.settings import DEFAULT_VIEWS, DEFAULT_VIEWS_WITHOUT_GENSIM, Settings
from textviews.tables import Corpus
from textviews.tables.answers.records import LABEL_COLUMN
from textviews.views.choices import get_default_views
from textviews.views.doc2vec import GENSIM_REMEDY, has_gensim
from textviews.views.store import FeatureStore
from textviews.views.store.examples import StoredExamples
from textviews.workflow import Workspace
from textviews.workflow.models import table_settings

# A change of these makes the views, or the texts that they were fitted on, the wrong ones.
_VIEW_SETTINGS = {"views", "language", "random_state", "text_column", "feature_columns", "tags"}
# Any other parameter of the estimator calls for learning again, but for these.
_WITHOUT_EFFECT = {"n_jobs", "cache_dir", "unlabeled"}
# A trial refit that found no topic is repeated once the signs of one have grown this many times.
RETRY_AT = 2


class Update:
    """One run's way from the previous snapshot to a new ``workspace`` and ``ledger``."""

    def __init__(
        self, job: Job, state: State, previous: Snapshot | None, run: Run, force: bool
    ) -> None:
        job = _pin_default_views(job, previous)
        self.job, self.state, self.previous, self.run, self.force = job, state, previous, run, force
        self.n_odd = previous.n_odd if previous else 0

    def check_rows(self, n_texts: int) -> None:
        self._hold(guards.rows_lost(self.previous.n_texts, n_texts) if self.previous else None)
        if not n_texts:
            raise InputError("The input has no row with any text, so there is nothing to label.")
        self.n_texts = n_texts

    def label(self, corpus: Corpus, refit: bool) -> None:
        run, previous = self.run, self.previous
        self.settings = _settings_that_count(self.job, corpus)
        with run.stage("compare"):
            self.workspace = Workspace(corpus, self.job)
            self.ledger = new_ledger(corpus, self.workspace.distinct)
            old = read_ledger(self.state, previous) if previous else self.ledger[:0]
            self.examples = corpus.stored_examples = (
                collect_examples(self.job, self.state, previous, old["id"], corpus)
                if previous
                else StoredExamples()
            )
            self.examples_digest = digest_examples(corpus, self.workspace.absent_examples)
            old = old.assign(label=respelled(old["label"], corpus.spell, self.workspace.classes))
            self.difference = Difference(old, self.ledger)
        run.notes += [note for note in corpus.notes if note.kind != "set aside" or not previous]
        run.notes += describe_departed_examples(corpus, old["id"])
        if previous is None:
            self._adopt_views(self._refit(), "this is the first run")
        else:
            self._follow(previous, refit)
        with run.stage("compare"):
            touched = self.difference.added | self.difference.edited
            if run.relearn or self.workspace.model.assessment_.novel[touched].any():
                run.new_topics, self.ledger["reported"] = self._new_topics(self.workspace)
            self.changes = self.difference.describe(run, self.job.tag_separator)
            run.to_review = int(self.workspace.results["needs_review"].sum())
        run.featurised = (
            len(self.workspace.distinct) if run.refit else self.workspace.store.n_featurized
        )
        if run.relearn:
            run.notes += self.workspace.model.notes_ + self._describe_examples()
            run.notes += self.workspace.findings.lines()

    def _describe_examples(self) -> list[str]:
        stored_count = len(self.examples.by_digest)
        usable_count = len(self.examples.list_usable(self.workspace.store.featurizer))
        notes = [f"Also learned from {count(usable_count, 'example')} that left the input."]
        if unusable_count := stored_count - usable_count:
            notes.append(
                f"A new pretrained view needs the text of {count(unusable_count, 'example')} that "
                "left the input: add a label file that has it to labels."
            )
        return notes if stored_count else []

    def _follow(self, previous: Snapshot, refit: bool) -> None:
        run, difference = self.run, self.difference
        earlier = _plain(Settings()) | {"tags": False} | previous.settings
        changed = [key for key, value in self.settings.items() if earlier[key] != value]
        why_changed = f"the job's {' and '.join(changed)} changed" if changed else None
        if "rename" not in changed:
            self._hold(guards.classes_lost(difference, self.workspace))
        self._hold(guards.labels_lost(difference))
        if why_changed and _VIEW_SETTINGS.intersection(changed):
            difference.inherit()
            self._adopt_views(self._refit(), why_changed)
            return

        self._predict(previous)
        # Judged before any learning, which might otherwise pass for the cause of the flips.
        spell, classes = self.workspace.corpus.spell, self.workspace.model.classes_
        if not (refit or "rename" in changed or any(spell(name) != name for name in classes)):
            self._hold(guards.labels_flipped(difference))
        why_refit = "it was asked for" if refit else guards.views_outgrown(self.ledger)
        if why := why_changed or self._why_relearn():
            with run.stage("learn"):
                self._adopt(self.workspace.with_corpus(self.workspace.corpus))
            run.relearn = why
            explained = changed or why_refit or difference.new_labels.any()
            if self._has_export_lost_labels() and not explained:
                self._hold(guards.labels_flipped(difference))
        if not refit and "doc2vec" in self.settings["views"] and not has_gensim():
            if why_refit:
                run.notes.append(
                    f"Skipped a refit ({why_refit}), since the job's doc2vec view needs gensim: "
                    f'{GENSIM_REMEDY}, or set views = ["tfidf", "lda"].'
                )
        elif why_refit:
            # Even if this refit is dropped, or it would be tried again every night.
            self._count_afresh()
            self._offer(self._refit(), why_refit, asked=refit)
        elif (n_odd := count_excess_outliers(self.workspace, self.ledger)) > RETRY_AT * self.n_odd:
            self.n_odd, fresh = n_odd, self._refit()
            if self._new_topics(fresh)[0]:
                self._offer(fresh, "a new topic has appeared", asked=False)

    def _predict(self, previous: Snapshot) -> None:
        with self.run.stage("predict"):
            corpus, distinct = self.workspace.corpus, self.workspace.distinct
            model, store = carry(self.state, previous, self.workspace)
            self._take(Workspace(corpus, self.job, distinct=distinct, store=store, model=model))
            self.n_examples = previous.n_examples
            new = self.difference.inherit()
            places, place_of_row = np.unique(distinct.of_row[new], return_inverse=True)
            coverage = store.featurizer.coverage(distinct.take(places))
            self.ledger.loc[new, "foreign"] = coverage[place_of_row] < guards.LEAST_COVERAGE

    def _has_export_lost_labels(self) -> bool:
        """A label that has left the input may be an accident. Elsewhere a person cleared it."""
        last = self.workspace.corpus.answers.drop_duplicates("row", keep="last")
        rows = self.difference.old_row[last.loc[last["source"] == LABEL_COLUMN, "row"]]
        return self.difference.withdrawn_labels[rows[rows >= 0]].any()

    def _why_relearn(self) -> str | None:
        if self.difference.new_labels.any():
            return "there are new human labels"
        if self.difference.withdrawn_labels.any():
            return "human labels were withdrawn"
        if set(self.workspace.model.classes_) - set(self.workspace.classes):
            return "a class has gone"
        if self.previous and self.previous.examples_digest not in (None, self.examples_digest):
            return "the examples have changed"
        return guards.examples_gone(
            self.ledger, self.n_examples - len(self.workspace.absent_examples)
        )

    def _refit(self) -> Workspace:
        fresh = Workspace(self.workspace.corpus, self.job, distinct=self.workspace.distinct)
        with self.run.stage("views"):
            if fresh.can_fit:  # else the fit raises at once, with the reason
                fresh.store.add(fresh.distinct)
        with self.run.stage("learn"):
            return fresh.fit()

    def _offer(self, fresh: Workspace, why: str, asked: bool) -> None:
        """Take a refit, unless it is clearly worse."""
        earlier, model = self.workspace.model, fresh.model
        if not self.force and (worse := guards.scores_worse(earlier.evidence_, model.evidence_)):
            self.run.notes.append(f"Dropped a refit ({why}), since {worse}.")
            return
        if not asked and not self.run.relearn:
            # Near ties stay put. By text, so that copies go on getting one answer.
            text = fresh.distinct.of_row
            stood = np.bincount(text, ~self.difference.added & ~self.difference.edited) > 0
            model = model.averaged_with(earlier, stood[text] & ~model.assessment_.novel)
            fresh = Workspace(
                fresh.corpus, self.job, distinct=fresh.distinct, store=fresh.store, model=model
            )
        self._adopt_views(fresh, why)

    def _new_topics(self, workspace: Workspace) -> tuple[list[dict[str, Any]], Bools]:
        return find_new_topics(workspace, self.ledger["reported"].to_numpy())

    def _count_afresh(self) -> None:
        self.ledger["unseen"] = self.ledger["foreign"] = False
        self.n_odd = 0

    def _adopt_views(self, fresh: Workspace, why: str) -> None:
        self.run.refit = self.run.relearn = why
        self._count_afresh()
        self._adopt(fresh)

    def _adopt(self, workspace: Workspace) -> None:
        """Take a model that learns from every human label."""
        self.ledger["learned"] = pd.notna(workspace.corpus.labels)
        self.n_examples = int(self.ledger["learned"].sum()) + len(workspace.absent_examples)
        self._take(workspace)

    def _take(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.ledger["predicted"] = as_text(workspace.results["predicted_label"])

    def _hold(self, reason: str | None) -> None:
        if reason and not self.force:
            raise HeldError(f"{reason}. The previous output stays; --force accepts this.")
        if reason and (note := f"Forced, although {reason}.") not in self.run.notes:
            self.run.notes.append(note)


def carry(
    state: State, snapshot: Snapshot, workspace: Workspace
) -> tuple[MultiViewClassifier, FeatureStore]:
    """Move a run's model on to the corpus, without learning: only new texts are predicted."""
    job, corpus, distinct = workspace.settings, workspace.corpus, workspace.distinct
    folder = state.files / snapshot.model
    try:
        model = load(folder).set_params(n_jobs=job.n_jobs)
    except InputError as error:
        if error.__cause__ is None and (folder / MANIFEST).exists():
            raise  # it is of a newer format, or not to be trusted
        raise state.damaged(f"{snapshot.model} cannot be read") from error
    files = [state.files / name for name in snapshot.features]
    store = FeatureStore(model.featurizer_, files, cache_dir=job.cache_dir, n_jobs=job.n_jobs)
    store.add(distinct)
    model = model.carried(distinct, corpus.labels, store=store, ids=corpus.ids)
    model.table_settings_ = table_settings(job, corpus)
    return model, store


def read_ledger(state: State, snapshot: Snapshot) -> pd.DataFrame:
    try:
        return pd.read_parquet(state.files / snapshot.ledger)
    except (OSError, *DAMAGE) as error:
        raise state.damaged(f"{snapshot.ledger} cannot be read") from error


def _pin_default_views(job: Job, previous: Snapshot | None) -> Job:
    """Keep the default views of the previous run, even if gensim was added or removed since."""
    if job.views is not None:
        return job
    views = tuple(previous.settings["views"]) if previous else None
    if views not in (DEFAULT_VIEWS, DEFAULT_VIEWS_WITHOUT_GENSIM):
        views = get_default_views()
    return job.replace(
        views=None if views == get_default_views() else views,
        typed=job.typed | {"views": list(views)},
    )


def _settings_that_count(job: Job, corpus: Corpus) -> dict[str, Any]:
    keys = {*MultiViewClassifier().get_params(), *_VIEW_SETTINGS, "rename"} - _WITHOUT_EFFECT
    typed = {key: job.typed[key] for key in KEYS if key in keys}
    return typed | {"classes": dict(corpus.classes), "tags": corpus.multilabel}


def _plain(settings: Settings) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(settings))
