import numpy as np
import pandas as pd
import pytest

from textviews import MultiViewClassifier


def test_near_copies_among_the_labels_count_as_one_piece_of_evidence(tickets, answers):
    rows = answers.groupby(answers).head(4).index
    endings = ["", " Thanks.", " Please help.", " Regards", " Any news?"]
    copies = [text + ending for text in tickets["text"][rows] for ending in endings]
    rest = tickets["text"].drop(rows)
    model = MultiViewClassifier().fit(
        [*copies, *rest], [*answers[rows].repeat(5), *[None] * len(rest)]
    )

    accuracy = np.mean(model.transduction_[len(copies) :] == answers.drop(rows))
    assert model.estimate_.n_labels == pytest.approx(len(rows), abs=3)
    assert model.estimate_.low <= accuracy <= model.estimate_.high
    assert model.estimate_.accuracy < accuracy + 0.1
    assert any("Near-copies" in caveat for caveat in model.caveats_)


def test_copies_of_one_text_a_class_support_no_estimate(tickets, answers):
    rows = answers.drop_duplicates().index
    copies = [change(text) for text in tickets["text"][rows] for change in (str.upper, str.lower)]
    labels = [*answers[rows].repeat(2), *[None] * len(tickets)]
    model = MultiViewClassifier().fit([*copies, *tickets["text"]], labels)
    assert model.estimate_ is None
    assert "No class has two different" in model.caveats_[-1]


def test_near_copies_of_fitted_texts_are_no_surer_than_their_originals(fitted, tickets):
    unlabeled = pd.isna(tickets["label"]).to_numpy()
    texts, confidence = tickets["text"][unlabeled], fitted.confidence_[unlabeled]
    assert np.mean(fitted.assess(texts.str.upper()).confidence == confidence) > 0.98
    assert fitted.assess(texts + " Thanks").confidence.mean() == pytest.approx(
        confidence.mean(), abs=0.03
    )


def test_an_edited_text_does_not_inherit_a_persons_certainty(fitted, tickets):
    texts = tickets["text"][tickets["label"].notna()]
    assert (fitted.assess(texts + " and the invoice crashes").confidence < 1).mean() > 0.9


def test_one_changed_word_in_a_long_text_is_predicted_afresh(tickets):
    openings = [" ".join(tickets["text"][row : row + 3]) for row in range(0, 600, 3)]
    verdicts = ["approved", "rejected"] * 100
    texts = [f"{opening} {word}" for opening, word in zip(openings, verdicts, strict=True)]
    model = MultiViewClassifier().fit(texts, verdicts[:100] + [None] * 100)
    swapped = [f"{opening} {word}" for opening, word in zip(openings, verdicts[1:], strict=False)]
    assert model.assess(swapped).confidence.max() < 1
