"""Co-training for tags from end to end: teach, share, and let held-out labels weigh it all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from textviews._utils.typing import Floats, Ints
from textviews.learning.cotraining.method import HELD_OUT_ROUNDS, n_rounds
from textviews.learning.cotraining.panel import Fitted, Opinion, Panel, Trainer
from textviews.learning.cotraining.teachers import RidgeTeacher
from textviews.learning.evidence import Evidence, cross_validate
from textviews.learning.loop import Trace, co_train
from textviews.learning.tags.names import score_names
from textviews.learning.tags.rule import ShareChances, tag_spreads
from textviews.learning.tags.stacking import Prior, stack
from textviews.learning.tags.trainers import DenseStudent, KeywordTeacher, TermStudent
from textviews.learning.targets import Origin, Targets
from textviews.learning.task import Solution, Task

# The log-odds expected for a standard deviation of each kind of opinion. The views divide
# theirs by their prior weights.
RIDGE, KEYWORDS, NAME_LIKENESS, NAME_MATCHES = 0.5, 0.3, 0.05, 0.3
TERM_STUDENT, DENSE_STUDENT = 0.4, 0.2
# Where nothing else speaks, the names' opinions count this many times as much.
NAMES_ALONE = 2.0
# The priors' standard deviations: for an opinion's weight, and for the intercept.
COMMON_DEVIATIONS, TAG_DEPARTURES = (0.2, 3.0), (0.15, 0.8)
USUAL_TAGS_PER_ROW = 1.2
# Held-out runs are shorter on documents of more terms than this, where rounds cost most and
# change least.
MANY_TERMS = 100
NEVER = -30.0  # the log-odds of a tag with no example and no known name

# An opinion in standard deviations, and its expected weight.
Vote = tuple[Opinion, float]


@dataclass(frozen=True)
class _Run:
    """One pass through the loop."""

    teachers: list[Vote]
    students: list[Vote]
    trace: Trace


@dataclass
class _Learner:
    """A view in the loop. Until its student has shared labels, the pooled teachers speak for it."""

    student: Trainer
    taught: Floats
    fitted: Fitted | None = None

    def fit(self, targets: Targets) -> None:
        if (targets.origins == Origin.SHARED).any():
            self.fitted = self.student.fit(targets)

    def scores(self, rows: Ints) -> Floats:
        return self.taught if self.fitted is None else self.fitted[1]


class TagCoTraining:
    """What every run on one corpus has in common: the trainers, and the names' opinions."""

    def __init__(self, task: Task) -> None:
        self.task, targets = task, task.targets
        self.n_rounds = 0 if targets.labeled.all() else n_rounds(task.options)
        # Rows that were labelled before a tag was named say nothing against it.
        self.judged = targets.class_counts > 0
        self.no_evidence = ~(self.judged | (task.names is not None and task.names.known))
        self.teachers: list[tuple[str, Trainer, float]] = []
        self.students: list[tuple[str, Trainer, float]] = []
        for name, view in task.features.views.items():
            share = task.prior_weights[name] / sum(task.prior_weights.values())
            if len(targets.rows):
                self.teachers.append((name, RidgeTeacher(view, targets), RIDGE * share))
            if view.terms is None:
                student = DenseStudent(view, targets.n_classes)
                self.students.append((name, student, DENSE_STUDENT * share))
            else:
                self.teachers.append((name, KeywordTeacher(view), KEYWORDS))
                self.students.append((name, TermStudent(view), TERM_STUDENT))
        self.named: list[Vote] = []
        if task.names is not None:
            boost = 1.0 if len(targets.rows) else NAMES_ALONE
            likeness, matches = map(_standard, score_names(task, task.names))
            self.named = [(likeness, boost * NAME_LIKENESS), (matches, boost * NAME_MATCHES)]

    def solve(self) -> Solution:
        """Run on all the labels, and weigh the opinions by how they did on hidden ones."""
        task = self.task
        rows, trials = cross_validate(self.trial, task.targets, task.originals, task.options.n_jobs)
        run = self.run(task.targets, self.n_rounds)
        votes, labels = run.teachers + run.students, task.targets.matrix(rows)
        held_out = np.concatenate([_table(votes, rows[:0]), *trials])
        weights, shared = self._stack(votes, held_out, labels)
        alone = self._stack(run.teachers, held_out[..., : len(run.teachers)], labels)[1]

        pooled = _pool(votes, weights)
        return Solution(
            scores=pooled.scores,
            scorer=Panel(pooled.members, pooled.offsets),
            class_shares=expit(pooled.scores).mean(axis=0),
            evidence=Evidence(rows, labels, shared, alone),
            trace=run.trace,
        )

    def run(self, given: Targets, n_rounds: int) -> _Run:
        """Go through the loop, starting from the names and what the teachers make of ``given``."""
        teachers = self.named + [
            (_standard(Opinion.from_fitted(name, teacher.fit(given))), weight)
            for name, teacher, weight in self.teachers
            if len(given.rows)
        ]
        weights = self._stack(teachers, _table(teachers, given.rows), given.matrix(given.rows))[0]
        taught = _pool(teachers, weights)

        names, students, priors = zip(*self.students, strict=True)
        rule = ShareChances(given, taught.scores, np.array(priors, np.float32) / sum(priors))
        learners = [_Learner(student, taught.scores) for student in students]
        trace = co_train(learners, given, rule, n_rounds)
        votes = [
            (_standard(Opinion.from_fitted(name, each.fitted)), prior)
            for name, each, prior in zip(names, learners, priors, strict=True)
            if each.fitted is not None
        ]
        return _Run(teachers, votes, trace)

    def trial(self, given: Targets, fold: Ints) -> Floats:
        """Return every opinion of ``fold``, from a run on the other labels."""
        terms = self.task.features.terms
        is_long = terms is not None and terms.nnz > MANY_TERMS * len(given)
        run = self.run(given, min(self.n_rounds, HELD_OUT_ROUNDS) if is_long else self.n_rounds)
        return _table(run.teachers + run.students, fold)

    def _stack(self, votes: list[Vote], table: Floats, labels: Floats) -> tuple[Floats, Floats]:
        rate = (labels.sum() + USUAL_TAGS_PER_ROW) / (labels.size + labels.shape[1] + 1)
        sizes = [len(votes), 1]
        prior = Prior(
            # Opinions raise the chances on the whole, so the intercept lies below the rate.
            np.array([*(weight for _, weight in votes), logit(rate) - 1]),
            np.repeat(COMMON_DEVIATIONS, sizes),
            np.repeat(TAG_DEPARTURES, sizes),
        )
        weights, logits = stack(table, labels, prior, self.judged)
        weights[self.no_evidence, :-1] = 0
        weights[self.no_evidence, -1] = logits[:, self.no_evidence] = NEVER
        return weights, logits


def _standard(opinion: Opinion) -> Opinion:
    opinion = opinion.centered()
    return opinion.times(1 / tag_spreads(opinion.scores))


def _table(votes: list[Vote], rows: Ints) -> Floats:
    return np.stack([opinion.scores[rows] for opinion, _ in votes], axis=2)


def _pool(votes: list[Vote], weights: Floats) -> Opinion:
    intercepts = weights[:, -1]
    pooled = Opinion([], intercepts, intercepts)
    for (opinion, _), weight in zip(votes, weights.T, strict=False):
        pooled += opinion.times(weight)
    return pooled
