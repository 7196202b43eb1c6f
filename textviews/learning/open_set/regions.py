"""Measure how densely the labels cover each region of a corpus.

A region is a cluster of spherical k-means. Labels diffuse over the neighbour graph by personalised
PageRank, and a region's density is the mean over its documents. So it hardly matters where in a
region its examples lie, or how typical they are.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from textviews._utils.features import Features
from textviews._utils.linalg import one_hot, principal_axes, spherical_kmeans, unit_rows
from textviews._utils.parallel import in_threads
from textviews._utils.storable import storable
from textviews._utils.typing import Floats, Ints
from textviews.learning.cotraining.graph import build_adjacency
from textviews.learning.targets import Targets
from textviews.learning.task import Task

N_AXES = 100
SMOOTHING_HOPS = 3
# The number of clusters for each class, in each clustering. Results are averaged over them all.
CLUSTERS_PER_CLASS = np.linspace(1.5, 4, 10)
MAX_CLUSTERS = 300
# Axes and centres are fitted on this many documents.
SAMPLE_SIZE = 3_000
# PageRank's damping factor.
DAMPING = 0.9
# Iterations that scale each class's labels.
SCALING_STEPS = 4


@storable("region_density", "view_weights", "projection", "offset", "centers", "densities")
@dataclass(frozen=True)
class RegionDensity:
    """Predicts the label density of the regions that a document falls in."""

    view_weights: dict[str, float]
    projection: Floats  # from the joined views to the space of the centres
    offset: Floats
    centers: list[Floats]  # for each clustering, of shape (n_clusters, n_axes)
    densities: list[Floats]  # for each clustering, of shape (n_clusters,)

    def scale(self, factor: float) -> RegionDensity:
        return replace(self, densities=[factor * each for each in self.densities])

    def predict(self, features: Features) -> Floats:
        # Double precision, so that a document's cluster is the same in any batch.
        vectors = features.joined(self.view_weights).astype(float) @ self.projection - self.offset
        pairs = zip(self.centers, self.densities, strict=True)
        return np.mean([each[(vectors @ centers.T).argmax(axis=1)] for centers, each in pairs], 0)


@dataclass(frozen=True)
class Coverage:
    """Statistics of each document's regions, of shape (n_documents,).

    Attributes
    ----------
    density : ndarray
        The density of labels, relative to that of the median labelled document's regions.
    own_density : ndarray
        The density at the document itself, which ranks the documents within a region.
    clusterings : list of ndarray
        The document's cluster in each clustering.
    model : RegionDensity
        Gives ``density`` for new documents.
    """

    density: Floats
    own_density: Floats
    clusterings: list[Ints]
    model: RegionDensity

    def measure_consensus(self, predictions: Ints) -> Floats:
        """Return the mean fraction of each document's regions that has their commonest class."""
        votes, fractions = one_hot(predictions, predictions.max() + 1), []
        for clusters in self.clusterings:
            counts = one_hot(clusters, clusters.max() + 1).T @ votes
            fractions.append((counts.max(axis=1).toarray() / counts.sum(axis=1))[clusters])
        return np.mean(fractions, axis=0)


class Regions:
    """The documents as smoothed vectors, which can be clustered at any resolution."""

    def __init__(self, task: Task) -> None:
        self.task, n_rows = task, len(task.targets)
        adjacency = build_adjacency(task.neighbors) + sparse.eye_array(n_rows, dtype=np.float32)
        self.transitions = sparse.diags_array(1 / adjacency.sum(axis=1)) @ adjacency

        # A feature column that is empty on some rows would make a region of them.
        self.view_weights = task.text_weights
        joined = task.features.joined(self.view_weights)
        random = np.random.default_rng(task.options.seed)
        axes = principal_axes(joined[:SAMPLE_SIZE], N_AXES, random)[0]
        vectors = joined @ axes
        for _ in range(SMOOTHING_HOPS):
            vectors = self.transitions @ vectors
        # Half whitened, or a few broad themes would hide the differences between narrow classes.
        scales = (vectors.std(axis=0) + np.finfo(np.float32).eps) ** -0.5
        self.projection, self.offset = axes * scales, vectors.mean(axis=0) * scales
        self.vectors = unit_rows(vectors * scales - self.offset)

    def cluster(self, rows: Ints | slice, n_clusters: int, seed: int) -> tuple[Floats, Ints]:
        """Return at most ``n_clusters`` centres of the ``rows``, and the cluster of each row."""
        vectors = self.vectors[rows]
        random = np.random.default_rng([self.task.options.seed, seed])
        n_clusters = min(n_clusters, MAX_CLUSTERS, len(vectors))
        centers = spherical_kmeans(vectors[:SAMPLE_SIZE], n_clusters, random)
        used, clusters = np.unique((vectors @ centers.T).argmax(axis=1), return_inverse=True)
        return centers[used], clusters

    def measure_cohesion(self, targets: Targets) -> Floats:
        """Return each class's mean cosine between two labelled rows, or zero if it has only one."""
        members = one_hot(targets.labels[targets.rows], targets.n_classes).T
        sums, counts = members @ self.vectors[targets.rows], targets.class_counts
        return ((sums**2).sum(axis=1) - counts) / np.maximum(counts * (counts - 1), 1)

    def measure_coverage(self, sources: Ints, codes: Ints, n_classes: float) -> Coverage:
        """Diffuse the labels of the rows ``sources``, and average them within regions.

        ``codes`` are their classes. Regions are sized for a corpus of ``n_classes`` classes.
        """

        def cluster(index: int) -> tuple[Floats, Ints]:
            return self.cluster(slice(None), round(CLUSTERS_PER_CLASS[index] * n_classes), index)

        runs = in_threads(cluster, range(len(CLUSTERS_PER_CLASS)), self.task.options.n_jobs)
        centers, clusterings = zip(*runs, strict=True)

        def average_by_cluster(values: Floats) -> list[Floats]:
            return [np.bincount(each, values) / np.bincount(each) for each in clusterings]

        def average_by_row(by_cluster: list[Floats]) -> Floats:
            pairs = zip(by_cluster, clusterings, strict=True)
            return np.mean([values[clusters] for values, clusters in pairs], axis=0)

        # Each class's labels are scaled until their own regions have a density of one. Otherwise a
        # large class with as few labels as a small one would seem uncovered.
        masses = np.ones(len(sources))
        for _ in range(SCALING_STEPS):
            own_density = self._diffuse(sources, masses)
            densities = average_by_cluster(own_density)
            density = average_by_row(densities)
            masses /= (np.bincount(codes, density[sources])[codes] / np.bincount(codes)[codes]) ** 2
        reference = np.median(density[sources])

        relative = [each / reference for each in densities]
        model = RegionDensity(self.view_weights, self.projection, self.offset, [*centers], relative)
        return Coverage(density / reference, own_density, [*clusterings], model)

    def _diffuse(self, sources: Ints, masses: Floats) -> Floats:
        """Return the square root of personalised PageRank, which steadies its variance."""
        restart = np.zeros(len(self.vectors), np.float32)
        restart[sources] = masses
        mass = restart
        for _ in range(round(2 / (1 - DAMPING))):  # twice the mean length of a walk
            mass = DAMPING * (self.transitions @ mass) + (1 - DAMPING) * restart
        return np.sqrt(self.transitions @ mass)
