import numpy as np
import pytest


@pytest.fixture(scope="session")
def write():
    """Return texts and their topics, given each topic's size. Half the words are of any topic."""

    def write(sizes, seed=0):
        random = np.random.default_rng(seed)
        syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
        spelled = np.random.default_rng(0).choice(syllables, (2000, 3))
        words = np.array(["".join(word) for word in spelled])
        topics = np.repeat(np.arange(len(sizes)), sizes)
        own = 200 + 30 * topics[:, None] + random.integers(30, size=(len(topics), 7))
        common = random.integers(200, size=(len(topics), 7))
        rows = random.permuted(np.c_[own, common], axis=1)
        return [" ".join(row) for row in words[rows]], topics

    return write


@pytest.fixture(scope="session")
def first_labels():
    """Label the first few documents of the topics that ``names`` has."""

    def first_labels(topics, names, each=10):
        labels = np.full(len(topics), None, object)
        for topic, name in names.items():
            labels[np.flatnonzero(topics == topic)[:each]] = name
        return labels

    return first_labels
