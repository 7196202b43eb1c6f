"""The default method from end to end: teach from the human labels, try sharing, and share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textviews._utils.parallel import in_threads
from textviews._utils.typing import Floats, Ints
from textviews.learning.cotraining.custom import OutOfFold
from textviews.learning.cotraining.graph import Graph
from textviews.learning.cotraining.panel import Fitted, Member, Panel, Trainer, ViewLearner
from textviews.learning.cotraining.rule import (
    HUMAN_WEIGHT,
    ShareSurest,
    blend,
    spread,
    standardize,
    weighted_sum,
)
from textviews.learning.cotraining.shares import estimate_shares
from textviews.learning.cotraining.students import LeastSquaresStudent, NaiveBayesStudent
from textviews.learning.cotraining.teachers import RidgeTeacher
from textviews.learning.cotraining.weights import (
    PRIOR_ANCHOR,
    choose_anchor,
    under_anchor,
    weigh_views,
)
from textviews.learning.evidence import Evidence, hold_out
from textviews.learning.loop import Trace, co_train
from textviews.learning.targets import Targets
from textviews.learning.task import Options, Solution, Task

DEFAULT_ROUNDS = 4
# Held-out runs are shorter. They take most of the time, and the last rounds change little.
HELD_OUT_ROUNDS = 2
# On thousands of shared labels, terms tell classes apart better than a dense summary does.
TERM_STUDENT_WEIGHT = 10.0
# But long texts in few classes share many terms by subject, which naive Bayes counts as so many
# proofs. At this many terms of a document for each class, it gets half of that weight.
MANY_TERMS_PER_CLASS = 50
# Names alone start further from the classes than labels do. So the loop takes this many times the
# rounds, and the supervised classifiers keep this many times less of the vote.
NAME_ONLY_FACTOR = 2


@dataclass(frozen=True)
class _Run:
    """One pass through the loop."""

    learners: list[ViewLearner]
    rule: ShareSurest
    trace: Trace
    pooled: Floats
    weights: Floats  # of the teachers, summing to one
    scale: float  # gives their weighted sum a spread of one

    @property
    def anchor(self) -> float:
        return self.rule.anchor if self.trace.history else 1.0

    @property
    def votes(self) -> Floats:
        """Each view's share of the final vote: its teacher's and its student's together."""
        students = self.rule.student_weights / self.rule.student_weights.sum()
        return self.anchor * self.weights + (1 - self.anchor) * students


class CoTraining:
    """What every run on one corpus has in common: the graph, and each view's trainers."""

    def __init__(self, task: Task) -> None:
        self.task, self.names = task, list(task.features.views)
        self.n_rounds = n_rounds(task.options)
        self.graph = Graph(task.neighbors, task.features, task.targets.labels_per_class)
        prepared = in_threads(self._prepare, self.names, task.options.n_jobs)
        self.teachers, self.students, self.taught = zip(*prepared, strict=True)
        self.prior_weights = np.array([task.prior_weights[name] for name in self.names])
        factors = map(self._factor, self.names, self.students)
        self.student_factors = np.fromiter(factors, np.float32)

    def solve(self) -> Solution:
        """Let held-out labels choose how far to trust sharing, and then run on all the labels."""
        task = self.task
        if task.evidence is None:
            evidence = self._try_sharing()
        else:
            evidence = replace(Evidence.empty(task.targets.n_classes), anchor=task.evidence.anchor)
        anchor, n_rounds = evidence.anchor, self.n_rounds
        if task.has_few_labels:
            # In a tiny corpus, the names are most of what there is to learn from.
            weight = HUMAN_WEIGHT * task.targets.weights.sum()
            anchor = max(anchor / NAME_ONLY_FACTOR, float(weight / (weight + len(task.targets))))
            n_rounds *= NAME_ONLY_FACTOR if task.options.max_rounds is None else 1
        run = self.run(task.targets, self.taught, anchor, n_rounds)
        return Solution(
            scores=run.rule.logits(run.pooled),
            scorer=self.panel(run),
            class_shares=run.rule.class_shares,
            evidence=evidence,
            trace=run.trace,
            view_weights=self._by_view(run.weights),
            view_votes=self._by_view(run.votes),
            view_accuracy=self.view_accuracy,
        )

    @property
    def view_accuracy(self) -> dict[str, float]:
        targets = self.task.targets.of_people
        if not len(targets.rows):
            return {}
        guesses = _leave_one_out(self.taught, targets).argmax(axis=2)
        return self._by_view((guesses == targets.labels[targets.rows]).mean(axis=1))

    def compute_supervised_scores(self) -> Floats:
        """Return the teachers' pooled scores, leave-one-out for the labelled rows."""
        return self._pool(self.task.targets, self.taught)[1]

    def run(self, given: Targets, taught: Sequence[Fitted], anchor: float, n_rounds: int) -> _Run:
        """Go through the loop, starting from what the teachers made of ``given``."""
        weights, scores = self._pool(given, taught)
        student_weights = self.student_factors * weights
        shares, scale = self.task.class_shares, 1 / spread(scores)
        if shares is None:
            shares = estimate_shares(self.graph.smooth(scores), given)
        rule = ShareSurest(
            given, self.graph, shares, scores * scale, student_weights, anchor, n_rounds
        )
        learners = [ViewLearner(*pair) for pair in zip(taught, self.students, strict=True)]
        trace = co_train(learners, given, rule, n_rounds)
        pooled = rule.pool([each.opinion for each in learners]) if trace.history else rule.taught
        return _Run(learners, rule, trace, pooled, weights, scale)

    def trial(self, given: Targets, fold: Ints) -> tuple[Floats, Floats]:
        """Return the logits of ``fold`` after a short run on the other labels, and before it."""
        # Only the scores are wanted, and with many classes a classifier is large.
        taught: list[Any] = [(None, teacher.fit(given)[1]) for teacher in self.teachers]
        run = self.run(given, taught, PRIOR_ANCHOR, min(self.n_rounds, HELD_OUT_ROUNDS))
        return run.rule.logits(run.pooled)[fold], run.rule.first_logits[fold]

    def panel(self, run: _Run) -> Panel:
        """Return the classifiers of the final run, weighted to give its pooled scores."""
        scale, offsets = standardize(run.pooled, run.rule.class_shares)
        teachers = run.weights * run.scale
        students = blend([each.opinion for each in run.learners], run.rule.student_weights)[1]
        factors = np.r_[run.anchor * teachers, (1 - run.anchor) * students] * scale
        classifiers = [pair[0] for pair in self.taught] + [each.classifier for each in run.learners]
        members = zip(self.names * 2, factors.tolist(), classifiers, strict=True)
        voters: list[Member] = [member for member in members if member[1]]
        return Panel.compact(voters, offsets)

    def _try_sharing(self) -> Evidence:
        """Return the held-out labels' scores, under the anchor that serves them best."""
        task = self.task
        evidence = hold_out(self.trial, task.targets, task.originals, task.options.n_jobs)
        alone, shared = evidence.scores_alone, evidence.scores
        anchor = choose_anchor(alone, shared, evidence.labels)
        return replace(evidence, scores=under_anchor(anchor, alone, shared), anchor=anchor)

    def _pool(self, given: Targets, taught: Sequence[Fitted]) -> tuple[Floats, Floats]:
        """Return the teachers' weights, and their weighted scores."""
        codes = given.labels[given.rows]
        weights = weigh_views(_leave_one_out(taught, given), codes, self.prior_weights)
        return weights, weighted_sum([scores for _, scores in taught], weights)

    def _factor(self, name: str, student: Trainer) -> float:
        """Return what a student's vote counts for, beside its view's weight."""
        if not isinstance(student, NaiveBayesStudent):
            return 1.0
        terms = self.task.features.views[name].raw
        per_class = terms.nnz / terms.shape[0] / student.n_classes
        return TERM_STUDENT_WEIGHT / (1 + (per_class / MANY_TERMS_PER_CLASS) ** 3)

    def _by_view(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.names, values.tolist(), strict=True))

    def _prepare(self, name: str) -> tuple[Trainer, Trainer, Fitted]:
        """Return a view's teacher, its student, and what the teacher makes of all the labels."""
        task, view = self.task, self.task.features.views[name]
        if name in task.options.classifiers:
            custom = OutOfFold(
                task.options.classifiers[name], view, task.classes, task.options.seed
            )
            return custom, custom, custom.fit(task.targets)
        teacher = RidgeTeacher(view, task.targets)
        student = LeastSquaresStudent if view.terms is None else NaiveBayesStudent
        return teacher, student(view, len(task.classes)), teacher.fit(task.targets)


def n_rounds(options: Options) -> int:
    if options.method == "no-sharing":
        return 0
    return DEFAULT_ROUNDS if options.max_rounds is None else options.max_rounds


def _leave_one_out(taught: Sequence[Fitted], targets: Targets) -> Floats:
    """Return the teachers' scores for their own rows: shape (n_views, n_labels, n_classes)."""
    return np.array([scores[targets.rows] for _, scores in taught])
