"""Every method, by its name."""

from __future__ import annotations

from functools import partial

from textviews.errors import InputError
from textviews.learning.empty_classes import without_empty_classes
from textviews.learning.lecture.method import solve_by_lecture
from textviews.learning.names import solve_with_names
from textviews.learning.open_set.method import solve_open_set
from textviews.learning.tags.method import TagCoTraining
from textviews.learning.targets import Targets
from textviews.learning.task import Options, Solution, Task

CO_TRAINING = ("co-training", "no-sharing")


def solve(task: Task) -> Solution:
    """Label the documents that have no label."""
    if task.targets.multilabel:
        return TagCoTraining(task).solve()
    method = solve_open_set if task.options.method in CO_TRAINING else solve_by_lecture
    return solve_with_names(partial(without_empty_classes, method), task)


def check_method(options: Options, targets: Targets) -> None:
    """Refuse a method that can't learn from such targets."""
    if targets.multilabel and options.method not in CO_TRAINING:
        raise InputError(
            f"The method {options.method!r} gives one label a document, and so can't do tags: "
            "use 'co-training' or 'no-sharing'."
        )
    if targets.multilabel and options.classifiers:
        raise InputError("Your own classifiers can't do tags: leave out classifiers=.")
