"""Learn from each class's name as from one more labelled document."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from textviews._utils.features import Features
from textviews.learning.targets import UNLABELED, Origin, Targets
from textviews.learning.task import Solution, Task

# A name has the sample weight of this many examples.
NAME_WEIGHT = 3.0


def solve_with_names(method: Callable[[Task], Solution], task: Task) -> Solution:
    """Run ``method`` with a row appended for each known name, and drop those rows afterwards."""
    if task.names is None:
        return method(task)
    n_rows = len(task.targets)
    solution = method(append_names(task, task.names))
    trace = replace(solution.trace, labeled_iter=solution.trace.labeled_iter[:n_rows])
    return replace(solution, scores=solution.scores[:n_rows], trace=trace)


def append_names(task: Task, names: Features) -> Task:
    """Return the task with the known ``names`` as labelled rows, linked to their neighbours."""
    targets, codes = task.targets, np.flatnonzero(names.known)
    n_rows, names = len(targets), names[codes]
    padding = (0, len(codes))
    padded = Targets(
        np.pad(targets.labels, padding, constant_values=UNLABELED),
        targets.n_classes,
        np.pad(targets.origins, padding),
        np.pad(targets.weights, padding),
    )
    rows = n_rows + np.arange(len(codes))

    similarity = names.joined(task.text_weights) @ task.features.joined(task.text_weights).T
    if names.terms is not None and task.features.terms is not None:
        similarity += (names.terms @ task.features.terms.T).toarray()
    nearest = np.argsort(-similarity, kind="stable")[:, : task.neighbors.shape[1]]
    neighbors = np.full((len(codes), task.neighbors.shape[1]), -1, np.int32)
    is_similar = np.take_along_axis(similarity, nearest, axis=1) > 0
    neighbors[:, : nearest.shape[1]] = np.where(is_similar, nearest, -1)
    return replace(
        task,
        features=Features.concatenate([task.features, names]),
        neighbors=np.vstack([task.neighbors, neighbors]),
        targets=padded.with_labels(rows, codes, Origin.CLASS_NAME, NAME_WEIGHT),
        originals=np.r_[task.originals, rows],
        names=None,
    )
