"""The lecture's document experiment: three-view co-training against each view on its own.

Prints true positive / true negative rates, averaged over the splits and the views' sizes.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from printing import print_table
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from textviews import MultiViewClassifier
from textviews.learning.lecture import CoTrainingClassifier, SelfTrainingClassifier
from textviews.views import Doc2VecView, LdaView, TfidfView

VIEWS = {"TF-IDF": TfidfView, "LDA": LdaView, "Doc2Vec": Doc2VecView}
SIZES = (20, 50, 70)
SHARES = (0.02, 0.05, 0.1, 0.2, 0.5)
TEST_SHARE = 0.3

# For each corpus: a pattern that takes the class from a label, and the classes that count as
# positive. A label that does not match is left out; one that captures nothing is "other".
TASKS = {
    "20ng": (r"^(comp|rec|sci|talk)\.", ["comp", "rec", "sci", "talk"]),
    "ohsumed": (r"^(C04|C14)", ["C04"]),
    "reuters_r8": (r"^(earn|)", ["earn"]),
}

# The labelled share, the training rows, their partly hidden labels, and the test rows.
Split = tuple[float, np.ndarray, np.ndarray, np.ndarray]


def read_task(path: Path, pattern: str, limit: int) -> tuple[np.ndarray, np.ndarray]:
    corpus = pd.read_parquet(path).sample(frac=1, random_state=0)
    corpus["label"] = corpus.label.str.extract(pattern)[0].replace("", "other")
    corpus = corpus.dropna().head(limit)
    return corpus.text.to_numpy(), corpus.label.to_numpy()


def make_splits(truth: np.ndarray, repeats: int) -> Iterator[Split]:
    for seed, share in product(range(repeats), SHARES):
        rows = np.arange(len(truth))
        train, test = train_test_split(
            rows, test_size=TEST_SHARE, stratify=truth, random_state=seed
        )
        known, _ = train_test_split(
            train, train_size=share, stratify=truth[train], random_state=seed
        )
        yield share, train, np.where(np.isin(train, known), truth[train], None), test


def lecture_predictions(
    views: dict[str, np.ndarray], train: np.ndarray, y: np.ndarray, test: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    for method, rounds in (("Supervised", 0), ("Self-training", 10)):
        for name, X in views.items():
            model = SelfTrainingClassifier(
                GaussianNB(), confidence="entropy", max_rounds=rounds, random_state=0
            )
            yield f"{method}, {name}", model.fit(X[train], y).predict(X[test])
    for method, rounds in (("Three views, no sharing", 0), ("Co-training", 10)):
        model = CoTrainingClassifier(GaussianNB(), max_rounds=rounds, random_state=0)
        model.fit([X[train] for X in views.values()], y)
        yield method, model.predict([X[test] for X in views.values()])


def predictions(
    texts: np.ndarray, splits: list[Split]
) -> Iterator[tuple[str, float, np.ndarray, np.ndarray]]:
    """Yield a method, a labelled share, the test rows and their predicted classes."""
    for size in SIZES:
        # Views use no labels, so one build serves every split.
        views = {name: view(n_components=size).fit_transform(texts) for name, view in VIEWS.items()}
        views["TF-IDF"] = views["TF-IDF"].toarray()
        for share, train, y, test in splits:
            for method, predicted in lecture_predictions(views, train, y, test):
                yield method, share, test, predicted
    with TemporaryDirectory() as cache:
        for share, train, y, test in splits:
            model = MultiViewClassifier(cache_dir=cache, random_state=0).fit(texts[train], y)
            yield "`MultiViewClassifier`", share, test, model.predict(texts[test])


def rates(truth: np.ndarray, predicted: np.ndarray, positives: list[str]) -> np.ndarray:
    """Return the true positive and true negative rate, averaged over the positive classes."""
    return np.mean(
        [
            recall_score(truth == name, predicted == name, labels=[True, False], average=None)
            for name in positives
        ],
        axis=0,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder that holds TASK.parquet")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--limit", type=int, default=4000, help="documents sampled for a task")
    arguments = parser.parse_args()

    for task in arguments.tasks:
        pattern, positives = TASKS[task]
        texts, truth = read_task(arguments.corpora / f"{task}.parquet", pattern, arguments.limit)
        results = defaultdict(lambda: defaultdict(list))
        splits = list(make_splits(truth, arguments.repeats))
        for method, share, test, predicted in predictions(texts, splits):
            results[method][share].append(rates(truth[test], predicted, positives))
        rows = [
            [method, *("{:.2f} / {:.2f}".format(*np.mean(runs[s], axis=0)) for s in SHARES)]
            for method, runs in results.items()
        ]
        print_table([f"{task}, {len(texts):,} documents", *(f"{s:.0%}" for s in SHARES)], rows)


if __name__ == "__main__":
    main()
