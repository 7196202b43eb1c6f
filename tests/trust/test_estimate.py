import numpy as np

from textviews.learning.evidence import Evidence
from textviews.trust.assessment import Assessment
from textviews.trust.calibration import Calibration
from textviews.trust.estimate import estimate_accuracy


def estimate(held_out_lead=1.4, novelty=0.0, reason="random"):
    """For 500 predictions at 80%, from 100 held-out labels that lead by so much."""
    predicted = Assessment(np.tile([0.8, 0.2], (500, 1)), np.ones(500, bool), np.full(500, novelty))
    scores = np.tile([held_out_lead, 0.0], (100, 1))
    evidence = Evidence(np.arange(100), np.zeros(100, int), scores, scores)
    calibration, reasons = Calibration(1, 1, 0), np.full(100, reason)
    found, caveats = estimate_accuracy(predicted, evidence, np.ones(100), calibration, 0, reasons)
    return found.high - found.low, caveats


def test_labelled_rows_that_are_easier_than_the_rest_widen_the_estimate():
    (usual, no_caveats), (width, caveats) = estimate(), estimate(held_out_lead=6)
    assert not no_caveats
    assert width > 2 * usual
    assert "unlike the others" in caveats[0]


def test_documents_that_may_have_no_class_widen_the_estimate():
    width, caveats = estimate(novelty=0.2)
    assert width > 1.5 * estimate()[0]
    assert "topic with no label" in caveats[0]


def test_the_estimate_is_called_rough_unless_the_labels_are_known_to_be_random():
    assert "rough" in estimate(reason="")[1][0]
