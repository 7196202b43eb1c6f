"""The lecture's methods, as scikit-learn estimators over feature matrices."""

from textviews.learning.lecture.co_training import CoTrainingClassifier
from textviews.learning.lecture.pool import PoolCoTrainingClassifier
from textviews.learning.lecture.propagation import PropagatingNearestNeighbor
from textviews.learning.lecture.self_training import SelfTrainingClassifier

__all__ = [
    "CoTrainingClassifier",
    "PoolCoTrainingClassifier",
    "PropagatingNearestNeighbor",
    "SelfTrainingClassifier",
]
