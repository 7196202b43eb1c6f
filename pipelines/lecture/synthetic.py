"""The lecture's synthetic experiment: three classifiers alone, and co-trained with a forest."""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from printing import percent, print_table
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from textviews.learning.lecture import PoolCoTrainingClassifier

ROWS, LABELED, TESTED = 5000, 250, 250


def accuracies(seed: int) -> Iterator[tuple[str, float]]:
    X, y = make_classification(ROWS, 10, n_informative=4, n_redundant=4, random_state=seed)
    X, X_test, y, y_test = X[:-TESTED], X[-TESTED:], y[:-TESTED], y[-TESTED:]
    y[LABELED:] = -1
    forest = RandomForestClassifier(100, random_state=seed)
    classifiers = {
        "logistic regression": LogisticRegression(),
        "naive Bayes": GaussianNB(),
        "forest": forest,
    }
    for name, classifier in classifiers.items():
        alone = clone(classifier).fit(X[:LABELED], y[:LABELED])
        yield f"Alone, all ten features: {name}", alone.score(X_test, y_test)

    first, second = np.hsplit(X_test, 2)
    for name, partner in classifiers.items():
        model = PoolCoTrainingClassifier([forest, partner], p=2, n=2, k=20, u=100)
        model.set_params(random_state=seed).fit(np.hsplit(X, 2), y)
        yield f"Forest with {name}, jointly", model.score([first, second], y_test)
        yield f"Forest with {name}, first view only", model.score([first, None], y_test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    results = defaultdict(list)
    for seed in range(parser.parse_args().repeats):
        for method, accuracy in accuracies(seed):
            results[method].append(accuracy)
    print_table(["Method", "Accuracy, %"], [(name, percent(results[name])) for name in results])


if __name__ == "__main__":
    main()
