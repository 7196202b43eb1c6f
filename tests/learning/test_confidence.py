import numpy as np
import pytest
from scipy.stats import entropy

from textviews.errors import InputError
from textviews.learning.confidence import entropy_confidence


@pytest.mark.parametrize("n_classes", [2, 3, 20])
def test_confidence_is_sharpness_in_bits_times_accuracy(n_classes):
    probabilities = np.random.default_rng(0).dirichlet(np.ones(n_classes), 50)
    sharpness = 1 - entropy(probabilities, base=2, axis=1) / np.log2(n_classes)
    assert entropy_confidence(probabilities, 0.25) == pytest.approx(0.75 * sharpness)


def test_rows_do_not_tie_at_zero_training_error():
    confidence = entropy_confidence([[1, 0], [0.8, 0.2], [0.5, 0.5]], error=0)
    assert 1 == confidence[0] > confidence[1] > confidence[2] == 0


@pytest.mark.parametrize(
    ("probabilities", "error", "cause"),
    [
        ([0.5, 0.5], 0, "a column for each"),
        ([[2.0, -1.0]], 0, "non-negative"),
        ([[np.nan, 1.0]], 0, "non-negative"),
        ([[3.0, 1.0]], 0, "sum to 1"),
        ([[0.5, 0.5]], 5, "error must be"),
    ],
)
def test_what_is_no_probability_is_refused(probabilities, error, cause):
    with pytest.raises(InputError, match=cause):
        entropy_confidence(probabilities, error)
