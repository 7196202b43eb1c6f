"""What every method is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from textviews._utils.features import COLUMN, Features
from textviews._utils.typing import Floats, Ints
from textviews.learning.evidence import Evidence
from textviews.learning.loop import Trace
from textviews.learning.targets import Origin, Targets


@dataclass(frozen=True)
class Options:
    """The estimator's parameters that bear on learning."""

    method: str
    classifiers: Mapping[str, Any]  # the user's own, by view
    max_rounds: int | None
    closed: bool
    seed: int
    n_jobs: int | None
    other_class: Any = None


@dataclass(frozen=True)
class Task:
    """A partly labelled corpus, and how to learn from it."""

    features: Features
    neighbors: Ints
    targets: Targets
    classes: NDArray[Any]
    prior_weights: Mapping[str, float]  # by view
    options: Options
    originals: Ints  # each labelled row's first near-copy with the same label, or the row itself
    class_shares: Floats | None = None  # if they are known
    names: Features | None = None  # of the classes, if any says anything
    catch_all: int | None = None  # the class for documents of no other class
    evidence: Evidence | None = None  # if it is at hand, no label is held out

    @property
    def copies(self) -> Ints:
        """The labelled rows that only repeat another's evidence."""
        return np.flatnonzero(self.originals != np.arange(len(self.originals)))

    @property
    def text_weights(self) -> dict[str, float]:
        """The prior weights of the views of the text, without those of feature columns."""
        return {name: w for name, w in self.prior_weights.items() if not name.startswith(COLUMN)}

    @property
    def has_few_labels(self) -> bool:
        """Whether there are fewer human labels than rows for class names."""
        n_names = int(np.count_nonzero(self.targets.origins == Origin.CLASS_NAME))
        return len(self.targets.of_people.rows) < n_names


class Scorer(Protocol):
    """A method, once fitted."""

    def scores(self, features: Features) -> Floats:
        """Return uncalibrated log-probabilities, of shape (n_documents, n_classes).

        One more column, if it is there, stands for none of the classes.
        """


@dataclass(frozen=True)
class Solution:
    """A method's result on the documents that it learned from."""

    scores: Floats
    scorer: Scorer
    class_shares: Floats
    evidence: Evidence
    trace: Trace
    # By view, where the method knows them: its weight as the human labels judge it, its share of
    # the final vote, and its leave-one-out accuracy.
    view_weights: dict[str, float] = field(default_factory=dict)
    view_votes: dict[str, float] = field(default_factory=dict)
    view_accuracy: dict[str, float] = field(default_factory=dict)
    density: Any = None  # a RegionDensity, unless every document has one of the classes
    spread: float | None = None  # of a document's scores, before the topics' were merged
