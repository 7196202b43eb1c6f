"""Blum and Mitchell's experiment: find course pages from 12 labels, by page and link text."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from printing import percent, print_table
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from textviews import MultiViewClassifier
from textviews.learning.lecture import CoTrainingClassifier, PoolCoTrainingClassifier

LABELS = {"course": 3, "non-course": 9}
PICKS = {"course": 1, "non-course": 3}
TEST_SHARE = 0.25

METHODS = {
    "The 12 labels alone (`k=0`)": PoolCoTrainingClassifier(k=0),
    "Pool": PoolCoTrainingClassifier(per_class=PICKS, k=30, u=75),
    "Pool, `agreement=False`": PoolCoTrainingClassifier(per_class=PICKS, agreement=False),
    "Pool, plain `MultinomialNB`": PoolCoTrainingClassifier(MultinomialNB(), per_class=PICKS),
    "`CoTrainingClassifier`, the slides' recipe": CoTrainingClassifier(),
}
FEATURES = {
    "Every word": CountVectorizer(),
    "No stop words or rare words": CountVectorizer(stop_words="english", min_df=3),
}


def accuracies(pages: pd.DataFrame, seed: int) -> Iterator[tuple[str, str, float]]:
    pages = pages.sample(frac=1, random_state=seed)
    test, train = np.split(np.arange(len(pages)), [round(TEST_SHARE * len(pages))])
    test, train = pages.iloc[test], pages.iloc[train]
    y = train.label.where(train.groupby("label").cumcount() < train.label.map(LABELS))

    for features, vectorizer in FEATURES.items():
        train_views, test_views = [], []
        for column in ("text", "links"):
            train_views.append(vectorizer.fit_transform(train[column]))
            test_views.append(vectorizer.transform(test[column]))
        for method, model in METHODS.items():
            model.set_params(random_state=seed).fit(train_views, y)
            yield method, features, model.score(test_views, test.label)
        ceiling = PoolCoTrainingClassifier(k=0).fit(train_views, train.label)
        yield "Every training label, for scale", features, ceiling.score(test_views, test.label)

    model = MultiViewClassifier(random_state=seed).fit(train.text + "\n" + train.links, y)
    accuracy = model.score(test.text + "\n" + test.links, test.label)
    yield "`MultiViewClassifier`, page and links as one text", "Every word", accuracy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder that holds webkb_course.parquet")
    parser.add_argument("--repeats", type=int, default=20)
    arguments = parser.parse_args()
    pages = pd.read_parquet(arguments.corpora / "webkb_course.parquet")

    results = defaultdict(lambda: defaultdict(list))
    for seed in range(arguments.repeats):
        for method, features, accuracy in accuracies(pages, seed):
            results[method][features].append(accuracy)
    rows = [
        [method, *(percent(scores[name]) if name in scores else "" for name in FEATURES)]
        for method, scores in results.items()
    ]
    print_table(["Method", *FEATURES], rows)


if __name__ == "__main__":
    main()
