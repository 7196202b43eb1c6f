"""A job as its last run left it, for the commands that ask people about it."""

from __future__ import annotations

import os

import pandas as pd

from textviews.jobs.examples import collect_examples
from textviews.jobs.job import Job
from textviews.jobs.ledger import Difference, new_ledger
from textviews.jobs.outcome import Run
from textviews.jobs.publish import Publisher
from textviews.jobs.reading import Reading
from textviews.jobs.sources import Sources
from textviews.jobs.state import State
from textviews.jobs.update import carry, read_ledger
from textviews.workflow import Workspace
from textviews.workflow.audit import draw_audit


class PublishedWorkspace(Workspace):
    """Audits only what was published, and not the rows that have come or changed since."""

    published: pd.DataFrame

    def audit(self, n: int) -> pd.DataFrame:
        difference = Difference(self.published, new_ledger(self.corpus, self.distinct))
        sources = self.results["label_source"].mask(difference.added | difference.edited, "none")
        results = self.results.assign(label_source=sources)
        return draw_audit(self.corpus, results, n, self.settings.random_state)


def open_job(path: str | os.PathLike[str]) -> Workspace:
    """Return a job's documents and answers, under the model and features of its current run.

    It takes no lock, writes nothing and fits nothing. Its ``settings`` are the `Job`, whose
    ``answers`` is the log: what is appended there reaches the next run.
    """
    job = Job.read(path)
    state = State(job.destinations["state"])
    current, sources = state.current(), Sources(job)
    corpus = Reading(sources, Publisher(job, state, Run()), current).corpus
    job = job.replace(input=tuple(sources.names), labels=tuple(sources.labels))
    workspace = Workspace(corpus, job)
    if current is None or current.settings.get("tags", False) != corpus.multilabel:
        return workspace
    ledger = read_ledger(state, current)
    corpus.stored_examples = collect_examples(job, state, current, ledger["id"], corpus)
    model, store = carry(state, current, workspace)
    opened = PublishedWorkspace(corpus, job, distinct=workspace.distinct, store=store, model=model)
    opened.published = ledger
    return opened
