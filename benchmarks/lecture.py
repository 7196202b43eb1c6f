"""Time each of the lecture's estimators beside a peer, in CPU seconds on one thread.

The peers are not dependencies of this project:

    pip install statsmodels seaborn && pip install --no-deps sslearn mvlearn

Each side fits the same data with the same classifier and the same number of rounds. Only ``fit``
is timed, though ours also predicts every row that it has not shared.
"""

import argparse
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from sklearn import semi_supervised
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

from textviews.learning.lecture import (
    CoTrainingClassifier,
    PoolCoTrainingClassifier,
    PropagatingNearestNeighbor,
    SelfTrainingClassifier,
)

LABELED = 100
Run = Callable[[], object]


def problem(rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = make_classification(rows, 100, n_informative=20, random_state=0)
    y[LABELED:] = -1
    return X, y


def matches() -> Iterator[tuple[str, Run, str, Run]]:
    from mvlearn.semi_supervised import CTClassifier
    from sslearn.wrapper import CoTraining

    X, y = problem(20_000)
    views = [np.ascontiguousarray(half) for half in np.hsplit(X, 2)]
    y_nan = np.where(y == -1, np.nan, y)
    logistic, bayes = LogisticRegression, GaussianNB

    def sslearn(rounds: int, pool: int, picks: int) -> object:
        model = CoTraining(bayes(), max_iterations=rounds, poolsize=pool, random_state=0)
        return model.fit(views[0], y, X2=views[1], number_per_class={0: picks, 1: picks})

    def mvlearn(rounds: int, pool: int, picks: int) -> object:
        model = CTClassifier(bayes(), bayes(), picks, picks, pool, rounds, random_state=0)
        return model.fit(views, y_nan.copy())

    def k_best() -> object:
        model = semi_supervised.SelfTrainingClassifier(
            logistic(), criterion="k_best", k_best=500, max_iter=30
        )
        return model.fit(X, y)

    self_training = SelfTrainingClassifier(logistic(), per_round=500, max_rounds=30)
    yield "Self-training", lambda: self_training.fit(X, y), "scikit-learn `k_best`", k_best

    pool = PoolCoTrainingClassifier(bayes(), p=2, n=2, k=30, u=75, random_state=0)
    yield "Pool", lambda: pool.fit(views, y), "mvlearn `CTClassifier`", lambda: mvlearn(30, 75, 2)
    # sslearn's count is for both classifiers together.
    yield "Pool", lambda: pool.fit(views, y), "sslearn `CoTraining`", lambda: sslearn(30, 75, 4)

    recipe = CoTrainingClassifier(bayes(), random_state=0)
    yield (
        "Co-training",
        lambda: recipe.fit(views, y),
        "sslearn `CoTraining`",
        lambda: sslearn(10, len(y) - LABELED, (len(y) - LABELED) // 20),
    )

    # No peer has this method. One grows the same kind of tree; the other has its purpose.
    few, y_few = problem(10_000)
    for name, peer in {
        "scikit-learn single linkage": AgglomerativeClustering(linkage="single"),
        "scikit-learn `LabelPropagation`": semi_supervised.LabelPropagation(kernel="knn"),
    }.items():
        yield (
            "Propagation",
            lambda: PropagatingNearestNeighbor().fit(few, y_few),
            name,
            lambda peer=peer: peer.fit(few, y_few),
        )


def seconds(run: Run) -> float:
    start = time.process_time()
    with threadpool_limits(1):
        run()
    return time.process_time() - start


def compare(repeats: int) -> None:
    print("| Method | Seconds | Peer | Its seconds | Ratio |\n|---|---|---|---|---|")
    for method, ours, peer, theirs in matches():
        mine, other = np.min([(seconds(ours), seconds(theirs)) for _ in range(repeats)], axis=0)
        print(f"| {method} | {mine:.2f} | {peer} | {other:.2f} | {mine / other:.2f} |", flush=True)


def propagate_at_scale(metric: str) -> None:
    X, y = problem(50_000)
    elapsed = seconds(lambda: PropagatingNearestNeighbor(metric).fit(X, y))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{X.shape}, {metric}: {elapsed:.0f} s, {megabytes:.0f} MB at the process's peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3, help="the best of these counts")
    parser.add_argument("--scale", metavar="METRIC", help="instead, propagate over 50,000 rows")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers' warnings would break up the table
    if arguments.scale:
        propagate_at_scale(arguments.scale)
    else:
        compare(arguments.repeats)


if __name__ == "__main__":
    main()
