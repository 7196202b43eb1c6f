"""What a classifier is taught: each row's label or labels, their weight and their origin."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from textviews._utils.typing import Bools, Floats, Ints

UNLABELED = -1


class Origin(IntEnum):
    """Where a row's label came from."""

    NONE = 0
    PERSON = 1
    CLASS_NAME = 2
    SHARED = 3  # a pseudo-label: the classifiers' own prediction
    TOPIC = 4  # a typical document of a topic that no class covers


@dataclass(frozen=True)
class Targets:
    """The labels of some rows, of which most may have none.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,) or (n_rows, n_classes)
        A class code, or -1. If a row can have several labels, the chance of each.
    n_classes : int
        Some classes may have no row.
    origins, weights : ndarray of shape (n_rows,)
        Both are zero for an unlabelled row.

    Examples
    --------
    >>> targets = Targets.of(np.array([0, -1, -1]), n_classes=3).with_labels([2], [1], weights=0.5)
    >>> targets.rows.tolist(), targets.class_counts.tolist(), targets.weights.tolist()
    ([0, 2], [1, 1, 0], [1.0, 0.0, 0.5])
    """

    labels: np.ndarray
    n_classes: int
    origins: Ints
    weights: Floats

    @classmethod
    def of(cls, labels: Ints | Floats, n_classes: int, labeled: Bools | None = None) -> Self:
        """Return people's labels. Rows of several need ``labeled``, as "no tag" is a label too."""
        labeled = labels != UNLABELED if labeled is None else labeled
        origins = labeled * np.int8(Origin.PERSON)
        return cls(labels, n_classes, origins, labeled.astype(np.float32))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> Targets:
        return Targets(self.labels[rows], self.n_classes, self.origins[rows], self.weights[rows])

    @property
    def multilabel(self) -> bool:
        return self.labels.ndim == 2

    @cached_property
    def labeled(self) -> Bools:
        return self.origins.astype(bool)

    @cached_property
    def rows(self) -> Ints:
        """The labelled rows."""
        return np.flatnonzero(self.labeled)

    @cached_property
    def of_people(self) -> Targets:
        """Only the labels that people gave."""
        others = self.rows[self.origins[self.rows] != Origin.PERSON]
        return self.without(others) if len(others) else self

    @property
    def class_counts(self) -> Ints:
        labels = self.labels[self.rows]
        if self.multilabel:
            return np.count_nonzero(labels > 0.5, axis=0)
        return np.bincount(labels, minlength=self.n_classes)

    @property
    def labels_per_class(self) -> float:
        """How many labels people gave the average class."""
        return len(self.of_people.rows) / self.n_classes

    def matrix(self, rows: Ints) -> Floats:
        """Return the chance of each class for ``rows``, which is one-hot for a single label."""
        labels = self.labels[rows]
        chances = labels if self.multilabel else labels[:, None] == np.arange(self.n_classes)
        return chances.astype(np.float32)

    def with_labels(
        self, rows: Any, labels: Any, origin: Origin | Ints = Origin.SHARED, weights: Any = 1.0
    ) -> Targets:
        """Return a copy in which ``rows`` have these labels."""
        new = Targets(self.labels.copy(), self.n_classes, self.origins.copy(), self.weights.copy())
        new.labels[rows], new.origins[rows], new.weights[rows] = labels, origin, weights
        return new

    def without(self, rows: Ints) -> Targets:
        """Return a copy in which ``rows`` are unlabelled."""
        return self.with_labels(rows, 0 if self.multilabel else UNLABELED, Origin.NONE, 0)

    def among(self, classes: Ints) -> Targets:
        """Number the labels by their place in ``classes``, which is sorted and has them all."""
        codes = np.where(self.labeled, np.searchsorted(classes, self.labels), UNLABELED)
        return Targets(codes, len(classes), self.origins, self.weights)

    def differs_from(self, other: Targets) -> Bools:
        """Tell which rows have gained, lost or changed a label."""
        if not self.multilabel:
            return self.labels != other.labels
        flipped = (self.labels > 0.5) != (other.labels > 0.5)
        return flipped.any(axis=1) | (self.labeled != other.labeled)

    def by_class(self) -> tuple[Ints, Ints]:
        """Return the labelled rows grouped by class, or by rarest tag, and each row's group."""
        classes = self.labels[self.rows]
        if self.multilabel:
            classes = np.where(classes > 0.5, self.class_counts, len(self) + 1).argmin(axis=1)
        ranks = pd.factorize(classes)[0]  # by first row, which renaming a class does not change
        order = np.argsort(ranks, kind="stable")
        return self.rows[order], ranks[order]

    def balanced_rows(self, most: int) -> Ints:
        """Return the labelled rows or, if there are over ``most``, the first few of each class."""
        rows, classes = self.by_class()
        ranks = np.arange(len(rows)) - np.searchsorted(classes, classes)
        return np.sort(rows[np.argsort(ranks, kind="stable")[:most]])

    def folds(self, n_folds: int) -> list[Ints]:
        """Deal the labelled rows into folds, class by class. A class's only row is in none."""
        rows, classes = self.by_class()
        rows = rows[np.bincount(classes)[classes] > 1] if not self.multilabel else rows
        return [rows[first::n_folds] for first in range(min(n_folds, len(rows)))]
