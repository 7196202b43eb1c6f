"""The estimator over raw text."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from textviews._utils.checks import check_choice, check_count, check_rows
from textviews._utils.features import Features
from textviews._utils.typing import Bools, Floats, Ints
from textviews.errors import InputError
from textviews.learning.evidence import Evidence
from textviews.learning.labels import decode_labels, encode_targets, targets_among
from textviews.learning.methods import check_method
from textviews.learning.task import Options
from textviews.model.class_names import (
    describe_catch_all,
    describe_classes,
    describe_unknown,
    find_catch_all,
)
from textviews.model.corpus_labels import CorpusLabels
from textviews.model.examples import Examples
from textviews.model.explanations import explain
from textviews.model.fitting import fit_corpus
from textviews.model.predictor import Predictor
from textviews.model.results import Results
from textviews.saving.model import read_model, write_model
from textviews.settings import DEFAULT_LANGUAGE, DEFAULT_METHOD, METHODS
from textviews.trust.assessment import Assessment
from textviews.trust.suspects import doubt_labels
from textviews.trust.tagging import TagCalibration
from textviews.trust.tags import doubt_tags
from textviews.views.base import as_seed
from textviews.views.choices import DOC2VEC_OMITTED, resolve_views
from textviews.views.store import FeatureStore
from textviews.views.text.distinct import DistinctTexts
from textviews.views.text.documents import check_texts
from textviews.views.text.stemming import describe_missing_stemmer


class MultiViewClassifier(ClassifierMixin, BaseEstimator):
    """Label texts from a few examples, by co-training one classifier on each view of them.

    Parameters
    ----------
    views : sequence, default=None
        Each is "tfidf", "lda", "doc2vec", "encoder", "encoder:NAME_OR_FOLDER", a scikit-learn
        transformer of texts, or a (name, transformer) pair. None gives the first three, or the
        first two where gensim is not installed.
    classes : list of names, or a mapping from names to descriptions, default=None
        Classes besides those in ``y``, which then need no example. A description is a sentence,
        or keywords as one text or a list.
    multilabel : bool, default=None
        Whether the labels are tags. None takes them so if some row of ``y`` lists two.
    closed : bool, default=False
        Whether every document belongs to one of the classes. If not, topics that no label covers
        are learned beside the classes, and teach none of them.
    other_class : label, default=None
        The catch-all class, which gets the topics that no other class covers. None takes "(none)"
        or a class with a name such as "Other" or "Misc", if there is one.
    language : str, default="english"
        Chooses nltk's Snowball stemmer. Words of a language that has none are not stemmed.
    classifiers : dict, default=None
        A scikit-learn classifier for a view, by the view's name, in place of the built-in one.
    method : {"co-training", "no-sharing", "lecture", "self-training", "propagation"}
        "no-sharing" is the default, "co-training", with ``max_rounds=0``.
    max_rounds : int, default=None
        None leaves it to the method. With 0, nothing is shared.
    unlabeled : "auto", None or a label, default="auto"
        What marks an unlabelled row besides a missing value. "auto" accepts the integer -1.
    cache_dir : path, default=None
        A folder in which to keep built views. None keeps nothing.
    n_jobs : int, default=-1
        The number of threads; -1 is one for each core. Results do not depend on it.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    transduction_ : ndarray of shape (n_documents,)
        A class for every document, or a list of its tags. Human labels are unchanged.
    confidence_ : ndarray of shape (n_documents,)
        The estimated chance that ``transduction_`` is right; 1 for a human label.
    novelty_ : ndarray of shape (n_documents,)
        The chance that a document belongs to none of the classes. ``confidence_`` allows for it.
    label_distributions_ : ndarray of shape (n_documents, n_classes)
        The chance of each class, given that the document has one. A tag's chance is its own.
    assessment_ : Assessment
        Those chances, and which documents have no known word.
    labeled_iter_ : ndarray of shape (n_documents,)
        0 for a human label, else the first round in which the document was shared, or -1.
    history_ : list of dict
        For each round: ``round``, ``shared``, ``changed``, ``class_counts`` and ``agreement``.
    termination_condition_ : {"all_labeled", "no_change", "max_rounds"}
    class_shares_ : ndarray of shape (n_classes,)
        Each class's estimated share of the corpus.
    view_weights_, view_accuracy_ : dict
        By view: its share of the final vote, and its leave-one-out accuracy on the human labels.
    estimate_ : Estimate or None
        The predictions' likely ``accuracy``, from ``low`` to ``high``, and ``without_sharing``.
        With tags, also ``precision`` and ``recall``.
    caveats_ : list of str
        Why the estimate is wide, or missing.
    evidence_ : Evidence
        Human-labelled rows, and their scores from runs in which their labels were hidden.
    notes_ : list of Note
        The class names that the corpus never uses, the catch-all, and any view or stemmer missing.
    multilabel_ : bool
        Whether a document can have several labels.
    table_settings_ : dict
        How tables were read for this model. It is saved too, for `textviews.predict`.

    Examples
    --------
    >>> texts = ["the app crashes", "refund my invoice", "app crashes again", "invoice is wrong"]
    >>> model = MultiViewClassifier().fit(texts, ["bug", "billing", None, None])
    >>> model.transduction_.tolist()
    ['bug', 'billing', 'bug', 'billing']
    >>> model.predict(["where is my refund?"]).tolist()
    ['billing']
    """

    def __init__(
        self,
        views: Sequence[Any] | None = None,
        *,
        classes: Sequence[Any] | Mapping[Any, Any] | None = None,
        multilabel: bool | None = None,
        closed: bool = False,
        other_class: Any = None,
        language: str = DEFAULT_LANGUAGE,
        classifiers: Mapping[str, Any] | None = None,
        method: str = DEFAULT_METHOD,
        max_rounds: int | None = None,
        unlabeled: Any = "auto",
        cache_dir: str | os.PathLike[str] | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.views = views
        self.classes = classes
        self.multilabel = multilabel
        self.closed = closed
        self.other_class = other_class
        self.language = language
        self.classifiers = classifiers
        self.method = method
        self.max_rounds = max_rounds
        self.unlabeled = unlabeled
        self.cache_dir = cache_dir
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        ids: ArrayLike | None = None,
        reasons: ArrayLike | None = None,
        store: FeatureStore | None = None,
        evidence: Evidence | None = None,
    ) -> Self:
        """Label the texts ``X``, of which ``y`` labels a few.

        Parameters
        ----------
        X : list, array or Series of str
        y : array-like of shape (n_documents,), default=None
            A label for some rows, or a list of tags; ``["(none)"]`` says that no tag applies.
            It may be left out if ``classes`` are named.
        ids : array-like of shape (n_documents,), default=None
            What `explain` calls the labelled rows. None uses their positions.
        reasons : array-like of shape (n_documents,), default=None
            Why ``suggest`` picked each labelled row, so that doubtful ones don't skew confidence.
        store : FeatureStore, default=None
            From `build_views`, on this corpus or an earlier one: use its views as they are.
        evidence : Evidence, default=None
            The ``evidence_`` of a fit on the same rows and classes, with most of the same labels.
            It saves the runs that hold labels out, which take about half of the time. Not for tags.
        """
        self._check_options()
        corpus = _distinct(X)
        descriptions = describe_classes(self.classes)
        if y is None and descriptions:
            y = np.full(len(corpus.of_row), None)
        encoded = encode_targets(y, self.unlabeled, descriptions, self.multilabel)
        labels = CorpusLabels(*encoded, corpus, ids, reasons)
        seed = as_seed(self.random_state)
        options = Options(
            self.method,
            self.classifiers or {},
            self.max_rounds,
            self.closed,
            seed,
            self.n_jobs,
            self.other_class,
        )
        self.table_settings_: dict[str, Any] = {}
        check_method(options, labels.by_row)
        if evidence is not None:
            evidence.check(labels.by_row)
        find_catch_all(labels.classes, self.other_class)  # so that a mistyped name fails early
        store = store or self.build_views(corpus)
        return self._adopt(*fit_corpus(corpus, labels, store, descriptions, options, evidence))

    def build_views(self, X: Any) -> FeatureStore:
        """Do the part of `fit` that needs no labels, or fetch it from the cache."""
        seed, corpus = as_seed(self.random_state), _distinct(X)
        return FeatureStore.build(
            self.views,
            corpus,
            seed=seed,
            language=self.language,
            cache_dir=self.cache_dir,
            n_jobs=self.n_jobs,
        )

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each text's likeliest class, or a list of its tags.

        A fitted text gets its ``transduction_``; if people gave its copies different labels, the
        commonest.
        """
        labels = self.assess(X).labels
        return decode_labels(self.classes_, labels)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy on the rows that have a label: with tags, on whole sets of them."""
        check_is_fitted(self, "predictor_")
        classes, given = encode_targets(y, self.unlabeled, self.classes_.tolist(), self.multilabel_)
        predicted = targets_among(classes, self.predict(X), self.multilabel_)
        check_rows("y", given.origins, len(predicted), "X")
        rows = given.rows
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return accuracy_score(given.labels[rows], predicted.labels[rows], sample_weight=weights)

    def predict_proba(self, X: Any) -> Floats:
        """Return the estimated chance of each class, of shape (n_documents, n_classes)."""
        return self.assess(X).probabilities

    def predict_novelty(self, X: Any) -> Floats:
        """Return each text's chance of belonging to none of the classes."""
        return self.assess(X).novelty

    def assess(self, X: Any) -> Assessment:
        """Return the probabilities, the novelty, and which texts have no known word."""
        check_is_fitted(self, "predictor_")
        texts = check_texts(X)
        return self.results_.recall(
            self.results_.rows_of(texts),
            self.predictor_,
            lambda rows, quick: self._featurize([texts[row] for row in rows], quick),
            self.n_jobs,
        )

    def explain(self, X: Any) -> pd.DataFrame:
        """Return a row for each text, with the grounds for its class.

        ``label`` and ``runner_up`` are the two likeliest classes. ``words`` and
        ``runner_up_words`` list the text's words that count most for each. ``examples`` lists the
        ids of the nearest labelled documents, and ``nearest`` is the first of them.
        """
        texts = check_texts(X)
        assessment = self.assess(texts)
        return explain(
            texts, assessment, self.predictor_, self.examples_, self._featurize, self.n_jobs
        )

    def suspect_labels(self) -> tuple[Ints, Floats, Ints | Bools]:
        """Return held-out rows, the chance that each label is a slip, and the likelier label."""
        check_is_fitted(self, "predictor_")
        evidence, calibration = self.evidence_, self.predictor_.calibration
        if isinstance(calibration, TagCalibration):
            return evidence.rows, *doubt_tags(evidence, calibration)
        return evidence.rows, *doubt_labels(evidence, calibration)

    def carried(
        self, X: Any, y: ArrayLike, *, store: FeatureStore, ids: ArrayLike | None = None
    ) -> Self:
        """Return a copy whose attributes describe a changed corpus, without learning from it.

        A text that the model has answered keeps its answer, and any other is predicted from its
        features in ``store``. A row with a label that is not in ``classes_`` is unlabelled.
        """
        check_is_fitted(self, "predictor_")
        corpus, results = _distinct(X), self.results_
        targets = targets_among(self.classes_, y, self.multilabel_)
        by_text = results.recall(
            results.rows_of(corpus.texts, corpus.digests),
            self.predictor_,
            partial(store.features_of, corpus),
            self.n_jobs,
        )
        examples = self.examples_ and self.examples_.carried(corpus, targets, ids)
        return copy(self)._adopt(
            self.predictor_, results.carried(corpus, targets, by_text), examples
        )

    def averaged_with(self, earlier: MultiViewClassifier, rows: Bools) -> Self:
        """Return a copy with the mean of both models' answers in ``rows``, so near ties stay put.

        Both must describe the same rows and classes.
        """
        results = self.results_.averaged_with(earlier.results_, rows)
        return copy(self)._adopt(self.predictor_, results, self.examples_)

    def save(self, path: str | os.PathLike[str], *, all_rows: bool = False) -> None:
        """Write the model to a folder, as arrays plus JSON. `textviews.load` reads it.

        A model of more texts than it learned from can predict the others again. So it is saved
        without the attributes that have an entry for each row, unless ``all_rows`` is true.
        """
        check_is_fitted(self, "predictor_")
        if all_rows and self.results_.kept_rows is not None:
            raise InputError("This model was saved without all its rows: fit it again.")
        parts = {
            "classes": self.classes_.tolist(),
            "views": list(self.featurizer_.views),
            # The cache is a place on this machine.
            "settings": self.get_params(deep=False) | {"cache_dir": None},
            "table_settings": self.table_settings_,
            "predictor": self.predictor_,
            "examples": self.examples_,
            "results": self.results_ if all_rows else self.results_.of_sample(),
        }
        write_model(path, parts)

    def _adopt(self, predictor: Predictor, results: Results, examples: Examples | None) -> Self:
        """Set the fitted attributes, all of which follow from these three."""
        self.predictor_, self.results_, self.examples_ = predictor, results, examples
        self.classes_, self.class_shares_ = predictor.classes, predictor.class_shares
        self.featurizer_, self.multilabel_ = predictor.featurizer, predictor.tagging is not None
        if results.kept_rows is None:
            self.assessment_ = by_row = results.assessment
            self.label_distributions_ = by_row.probabilities
            self.transduction_ = decode_labels(self.classes_, by_row.labels)
            self.confidence_, self.novelty_ = by_row.confidence, by_row.novelty
            self.labeled_iter_ = results.labeled_iter
        self.history_, self.termination_condition_ = results.history, results.stop_reason
        self.view_weights_, self.view_accuracy_ = results.view_weights, results.view_accuracy
        self.evidence_, self.estimate_ = results.evidence, results.estimate
        self.caveats_ = results.caveats
        self.notes_ = [describe_unknown(results.unknown_names)] if results.unknown_names else []
        if predictor.catch_all is not None:
            self.notes_.append(describe_catch_all(self.classes_.tolist()[predictor.catch_all]))
        if (language := self.featurizer_.language) not in (None, DEFAULT_LANGUAGE):
            self.notes_ += describe_missing_stemmer(language)
        if self.views is None and "doc2vec" not in self.featurizer_.views:
            self.notes_.append(DOC2VEC_OMITTED)
        return self

    def _featurize(self, texts: list[str], quick: bool = False) -> Features:
        featurizer = self.featurizer_.quick if quick else self.featurizer_
        return featurizer.transform(texts, self.cache_dir, self.n_jobs)

    def _check_options(self) -> None:
        """Refuse a wrong option before any slow work."""
        check_choice("method", self.method, METHODS)
        check_choice("closed", self.closed, (True, False))
        if not isinstance(self.language, str):
            raise InputError(f"language must be a name such as 'german', not {self.language!r}.")
        check_choice("multilabel", self.multilabel, (None, True, False))
        if self.max_rounds is not None:
            check_count("max_rounds", self.max_rounds)
        names = list(resolve_views(self.views, seed=0))
        for name in self.classifiers or {}:
            check_choice("A key of classifiers", name, names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def load(path: str | os.PathLike[str], trusted: Sequence[str | type] = ()) -> MultiViewClassifier:
    """Read a model that `MultiViewClassifier.save` wrote. This never runs pickle.

    Parameters
    ----------
    path : path
        The model's folder.
    trusted : sequence of classes or their dotted names, default=()
        What the model may hold of your own views and classifiers. The error lists those needed.
    """
    names = [t if isinstance(t, str) else f"{t.__module__}.{t.__name__}" for t in trusted]
    parts = ("settings", "table_settings", "predictor", "results", "examples")
    settings, table_settings, *fitted = read_model(path, parts, names)
    model = MultiViewClassifier(**settings)
    model.table_settings_ = table_settings
    return model._adopt(*fitted)


def _distinct(X: Any) -> DistinctTexts:
    return X if isinstance(X, DistinctTexts) else DistinctTexts.of(check_texts(X))
