"""Hide labels that are known, and see how well each method finds them again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from textviews._utils.checks import check_choice, check_count
from textviews._utils.parallel import in_threads, one_blas_thread
from textviews._utils.progress import reporting, track
from textviews._utils.typing import Bools
from textviews.errors import InputError
from textviews.learning.evidence import Evidence
from textviews.settings import DEFAULT_DRAWS, DEFAULT_METHOD, METHODS, NONE, Settings
from textviews.tables import Corpus
from textviews.trust.decision import decide
from textviews.views.base import as_seed
from textviews.views.choices import resolve_views
from textviews.views.store import FeatureStore
from textviews.views.text.distinct import DistinctTexts
from textviews.views.text.tokens import split_words
from textviews.workflow.models import documents_of, new_model

BASELINE = "scikit-learn"
CLASSIC_METHODS = ("lecture", "self-training", "propagation")
# Every method is fitted many times, so a larger corpus is sampled.
MAX_DOCUMENTS = 10_000
# The rest of the known labels are always hidden, to score on.
MOST_SHOWN = 0.75
CURVE = (0.25, 0.5, 1, 2, 4)
# Doubling the labels for less accuracy than this is seldom worth a person's time.
WORTHWHILE_GAIN = 0.02

# From the rows whose labels are shown, to every document's classes and which need no review.
type Method = Callable[[Bools], tuple[Bools, Bools | None]]


@dataclass(frozen=True)
class Truth:
    """Distinct texts, since a shown copy would give a hidden one away, and their known labels."""

    distinct: DistinctTexts
    labels: np.ndarray  # as in the corpus
    classes: list[str]
    matrix: Bools  # documents by classes
    multilabel: bool

    @property
    def known(self) -> Bools:
        return pd.notna(self.labels)


def evaluate_corpus(
    corpus: Corpus,
    settings: Settings,
    n_labels: int | None = None,
    draws: int = DEFAULT_DRAWS,
    methods: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Return the table that `textviews.evaluate` describes."""
    draws = check_count("draws", draws, 1)
    truth, seed = _truth(corpus), as_seed(settings.random_state)
    n_labels, curve = _budgets(n_labels, truth)
    settings = settings.replace(classes=corpus.classes)
    variants = _variants(settings, seed)
    choices = [*variants, BASELINE]
    usual = [name for name in choices if not (truth.multilabel and name in CLASSIC_METHODS)]
    names = [check_choice("A method", name, choices) for name in dict.fromkeys(methods or usual)]

    records = []
    stores: dict[str, FeatureStore] = {}
    for name in track(names, "Evaluating", len(names)):
        with reporting(None):
            if name == BASELINE:
                method = _baseline(truth, settings.min_confidence)
            else:
                variant = settings.replace(**variants[name])
                if (views := "all" if name in METHODS else name) not in stores:
                    stores[views] = new_model(variant).build_views(truth.distinct)
                # Their confidence costs four more fits, so it is measured only on request.
                is_calibrated = bool(methods) or name not in CLASSIC_METHODS
                method = partial(_ours, truth, variant, stores[views], is_calibrated)
            for budget in curve if name == names[0] else [n_labels]:
                shown = [_show(truth, budget, [seed, draw]) for draw in range(draws)]
                with one_blas_thread():
                    scored = in_threads(partial(_score, method, truth), shown, settings.n_jobs)
                    runs = pd.DataFrame(list(scored))
                means = runs.mean().to_dict()
                accuracy = {"accuracy": means["accuracy"], "accuracy_sd": runs["accuracy"].std()}
                records.append({"method": name, "n_labels": budget, **accuracy, **means})
    scores = pd.DataFrame(records).round(4)
    scores.attrs["n_labels"] = n_labels
    return scores


def advise(scores: pd.DataFrame) -> str:
    """Answer "should I label more?" from the last doubling on the learning curve."""
    curve = scores[scores["method"] == scores["method"].iloc[0]]
    last, earlier = curve.iloc[-1], curve[curve["n_labels"] <= curve["n_labels"].max() / 2]
    if earlier.empty:
        return "There are too few labels to draw a learning curve: label more."
    before = earlier.iloc[-1]
    gain = last["accuracy"] - before["accuracy"]
    if gain >= max(WORTHWHILE_GAIN, np.nan_to_num(last["accuracy_sd"])):
        verdict = "more labels should still help"
    elif last["accuracy_sd"] < WORTHWHILE_GAIN:
        verdict = "more labels are unlikely to help much"
    else:
        verdict = "that is within the noise, so try more draws or more labels"
    return (
        f"From {before['n_labels']:,} to {last['n_labels']:,} labels, accuracy changed by "
        f"{100 * gain:+.1f} points: {verdict}."
    )


def _truth(corpus: Corpus) -> Truth:
    distinct = DistinctTexts.of(documents_of(corpus))
    given = pd.Series(corpus.labels, distinct.of_row).dropna().groupby(level=0)
    answers = given.first()[given.nunique() == 1].reindex(range(len(distinct)))
    answers = answers[np.fromiter(map(bool, distinct.texts), bool)]
    answers = answers.iloc[np.argsort(answers.isna(), kind="stable")[:MAX_DOCUMENTS]]
    labels = answers.astype(object).where(answers.notna(), None).to_numpy()
    sets = [{*label} - {NONE} if isinstance(label, tuple) else {label} - {None} for label in labels]
    classes = sorted(set().union(*sets))
    if len(classes) < 2 or int(MOST_SHOWN * answers.count()) < len(classes):
        raise InputError(
            f"There are too few labels to hide any ({answers.count():,} on different texts, in "
            f"{len(classes):,} classes): label at least two rows each of two classes."
        )
    matrix = MultiLabelBinarizer(classes=classes).fit_transform(sets).astype(bool)
    texts = DistinctTexts.of(distinct.take(answers.index))
    return Truth(texts, labels, classes, matrix, corpus.multilabel)


def _budgets(n_labels: int | None, truth: Truth) -> tuple[int, list[int]]:
    """Return the number of labels to compare at, and those of the learning curve."""
    least, most = len(truth.classes), int(MOST_SHOWN * truth.known.sum())
    n_labels = min(10 * least, most) if n_labels is None else check_count("n_labels", n_labels)
    if not least <= n_labels <= most:
        raise InputError(
            f"The number of labels to show must be from {least:,} (one of each class) to {most:,} "
            f"({MOST_SHOWN:.0%} of those known), not {n_labels:,}."
        )
    return n_labels, sorted({min(max(int(n_labels * step), least), most) for step in CURVE})


def _variants(settings: Settings, seed: int) -> dict[str, dict[str, Any]]:
    """Return the options that set each of our methods apart."""
    variants: dict[str, dict[str, Any]] = {method: {"method": method} for method in METHODS}
    for joined in ("self-training", "propagation"):
        variants[joined]["classifiers"] = None
    for name, view in resolve_views(settings.views, seed).items():
        own = {key: each for key, each in (settings.classifiers or {}).items() if key == name}
        alone = {"views": [(name, view)], "classifiers": own, "method": DEFAULT_METHOD}
        variants[f"{name} alone"] = alone
    return variants


def _show(truth: Truth, n_labels: int, seed: list[int]) -> Bools:
    """Keep one random label of each class, then random others; a larger draw holds a smaller."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(truth.known))
    is_first = np.isin(np.arange(len(rows)), truth.matrix[rows].argmax(axis=0))
    shown = np.zeros(len(truth.labels), bool)
    shown[rows[np.argsort(~is_first, kind="stable")[:n_labels]]] = True
    return shown


def _ours(
    truth: Truth, settings: Settings, store: FeatureStore, is_calibrated: bool, shown: Bools
) -> tuple[Bools, Bools | None]:
    model = new_model(settings, truth.multilabel)
    labels = np.where(shown, truth.labels, np.array(None))
    evidence = None if is_calibrated else Evidence.empty(len({*truth.classes, *settings.classes}))
    model.fit(truth.distinct, labels, store=store, evidence=evidence)
    decision = decide(model.assessment_, settings.min_confidence)
    columns = pd.Index(model.classes_).get_indexer(truth.classes)
    return decision.chosen[:, columns], decision.reason == "" if is_calibrated else None


def _baseline(truth: Truth, min_confidence: float) -> Method:
    # Our word splitter, or the baseline would fail on Chinese for want of spaces.
    vectorizer = TfidfVectorizer(analyzer=split_words, sublinear_tf=True)
    X = vectorizer.fit_transform(truth.distinct.texts)[truth.distinct.of_row]
    model = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)

    def method(shown: Bools) -> tuple[Bools, Bools]:
        used = X[:, np.unique(X[shown].indices)]  # no other word could get a weight
        if truth.multilabel:
            tagger = OneVsRestClassifier(model).fit(used[shown], truth.matrix[shown])
            chances = tagger.predict_proba(used)
            return chances >= 0.5, np.maximum(chances, 1 - chances).prod(axis=1) >= min_confidence
        fitted = clone(model).fit(used[shown], truth.matrix[shown].argmax(axis=1))
        chances = fitted.predict_proba(used)
        chosen = chances.argmax(axis=1)[:, None] == np.arange(chances.shape[1])
        return chosen, chances.max(axis=1) >= min_confidence

    return method


def _score(method: Method, truth: Truth, shown: Bools) -> dict[str, float]:
    hidden = truth.known & ~shown
    with reporting(None):  # a thread does not inherit it
        chosen, accepted = method(shown)
    chosen, true = chosen[hidden], truth.matrix[hidden]
    accepted = np.empty(0, bool) if accepted is None else accepted[hidden]
    right = (chosen == true).all(axis=1)
    f1 = np.where(true.any(axis=0), f1_score(true, chosen, average=None, zero_division=0), np.nan)
    return {
        "accuracy": right.mean(),
        **({"micro_f1": f1_score(true, chosen, average="micro")} if truth.multilabel else {}),
        "macro_f1": np.nanmean(f1),
        "coverage": accepted.mean() if len(accepted) else np.nan,
        "precision": right[accepted].mean() if accepted.any() else np.nan,
        **{f"f1:{name}": score for name, score in zip(truth.classes, f1, strict=True)},
    }
