"""A fit from end to end: sample, learn, calibrate, and answer for every row."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from textviews._utils.features import Features
from textviews._utils.parallel import one_blas_thread
from textviews._utils.progress import stage
from textviews._utils.typing import Bools, Floats, Ints
from textviews._utils.wording import listing
from textviews.errors import InputError
from textviews.learning.columns import judge_columns
from textviews.learning.copies import Signatures
from textviews.learning.evidence import Evidence
from textviews.learning.methods import solve
from textviews.learning.targets import Targets
from textviews.learning.task import Options, Solution, Task
from textviews.model.class_names import describe_unknown, find_catch_all, read_names
from textviews.model.corpus_labels import CorpusLabels
from textviews.model.examples import Examples, ids_of
from textviews.model.predictor import Predictor
from textviews.model.results import Results
from textviews.model.shortcut import Shortcut
from textviews.settings import NONE
from textviews.trust.assessment import Assessment
from textviews.trust.calibration import Calibration
from textviews.trust.estimate import Estimate, estimate_accuracy, weigh_evidence
from textviews.trust.names import calibrate_without_labels
from textviews.trust.novelty import Novelty
from textviews.trust.support import Support
from textviews.trust.tagging import TagCalibration, Tagging
from textviews.trust.tags import estimate_tags
from textviews.views.store import FeatureStore
from textviews.views.store.featurizer import Featurizer
from textviews.views.text.distinct import DistinctTexts

# Labelled texts beyond the sample join it up to this number, which bounds time and memory.
MAX_EXAMPLES = 20_000
NO_ESTIMATE = None, ["Names are no evidence of accuracy: an audit measures it."]

# Given the predicted rows, an estimate and why it is wide or missing.
Estimator = Callable[[Assessment], tuple[Estimate | None, list[str]]]


def fit_corpus(
    corpus: DistinctTexts,
    labels: CorpusLabels,
    store: FeatureStore,
    descriptions: Mapping[Any, str],
    options: Options,
    evidence: Evidence | None = None,
) -> tuple[Predictor, Results, Examples]:
    """Return the three parts of a fitted model."""
    with one_blas_thread(), stage("Learning"):
        required = labels.by_text.balanced_rows(MAX_EXAMPLES)
        sample, features, neighbors = store.sample(corpus, required)
        targets, rows = labels.by_text[sample], labels.row_of[sample]
        signatures = Signatures.of(features)
        originals = _originals(signatures, targets)
        catch_all = (
            None if targets.multilabel else find_catch_all(labels.classes, options.other_class)
        )
        has_examples = targets.class_counts > 0
        names = read_names(labels.classes, descriptions, has_examples, catch_all, store)
        unknown_names = _unknown_names(labels, targets, names, catch_all)
        task = Task(features, neighbors, targets, labels.classes, store.weights, options, originals)
        task = judge_columns(replace(task, names=names, catch_all=catch_all))
        solution = solve(replace(task, evidence=evidence))
        if evidence is None:
            evidence = replace(solution.evidence, rows=rows[solution.evidence.rows])
        solution = replace(solution, evidence=evidence)

        calibrate = _for_tags if targets.multilabel else _for_classes
        predictor, estimator = calibrate(
            task, solution, store.featurizer, labels.reasons[evidence.rows]
        )
        assessment = predictor.blank(len(corpus.of_row))
        assessment[rows] = predictor.assess(features, solution.scores)
        isolated = rows[_isolated(features)]
        assessment[isolated] = predictor.blank(len(isolated))
        if store.takes_shortcut(corpus):
            quick = Features({name: features.views[name] for name in store.featurizer.quick.views})
            predictor = replace(predictor, shortcut=Shortcut.fit(quick, assessment[rows]))

    copies = labels.assess_copies(_get_held_out_probabilities(predictor, evidence, labels))
    results = Results(
        assessment,
        labels.rounds_by_row(sample, solution.trace.labeled_iter),
        corpus.digests,
        labels.row_of.astype(np.int32),
        evidence,
        None,
        solution.trace.history,
        solution.trace.stop_reason,
        solution.view_votes,
        solution.view_accuracy,
        signatures=signatures,
        signed=corpus.digests[sample],
        unknown_names=unknown_names,
        labeled_digests=corpus.digests[labels.by_text.rows],
        copies=copies,
    )
    labels.complete(assessment, copies)  # first, since near-copies are compared with these answers
    if len(rest := np.delete(np.arange(len(corpus)), sample)):
        predictor.assess_into(
            assessment,
            labels.row_of[rest],
            lambda some, quick: store.features_of(corpus, rest[some], quick),
            options.n_jobs,
            results.answer_copies,
        )
        labels.complete(assessment, copies)

    predicted = assessment.known & ~assessment.novel & ~labels.by_row.labeled
    estimate, caveats = estimator(assessment[predicted]) if len(targets.rows) else NO_ESTIMATE
    ids = ids_of(rows[targets.rows], labels.ids, len(assessment))
    examples = Examples.of(task, corpus.digests[sample[targets.rows]], ids)
    return predictor, replace(results, estimate=estimate, caveats=caveats), examples


def _get_held_out_probabilities(
    predictor: Predictor, evidence: Evidence, labels: CorpusLabels
) -> Floats:
    """Return each labelled text's probabilities without its label, or else the class priors."""
    texts = labels.by_text.rows
    probabilities = predictor.blank(len(texts)).probabilities
    if len(evidence.rows):
        held_out = np.searchsorted(texts, labels.text_of[evidence.rows])
        probabilities[held_out] = predictor.calibration.probabilities(evidence.scores)
    return probabilities


def _for_classes(
    task: Task, solution: Solution, featurizer: Featurizer, reasons: np.ndarray
) -> tuple[Predictor, Estimator]:
    evidence, shares = solution.evidence, solution.class_shares
    weights = weigh_evidence(evidence, shares, reasons)
    n_labels, n_classes = len(task.targets.rows), len(task.classes)
    if task.names is not None and n_labels < n_classes:
        calibration = calibrate_without_labels(task, solution)
    else:
        calibration = Calibration.fit(solution, weights, n_labels)
    has_topics = solution.scores.shape[1] > n_classes
    predictor = Predictor(
        task.classes,
        shares,
        featurizer,
        solution.scorer,
        calibration,
        novelty=solution.density and Novelty(solution.density),
        support=_fit_support(task, featurizer),
        catch_all=task.catch_all,
    )
    return (
        predictor,
        lambda rows: estimate_accuracy(
            rows, evidence, weights, calibration, len(task.copies), reasons, has_topics
        ),
    )


def _fit_support(task: Task, featurizer: Featurizer) -> Support | None:
    if (content_words := featurizer.find_content_words()) is None:
        return None
    view, columns = content_words
    features, is_example = Features({view: task.features.views[view]}), task.targets.labeled
    if task.names is not None:
        features = Features.concatenate([features, task.names])
        is_example = np.r_[is_example, task.names.known]
    return Support.fit(features, view, columns, is_example)


def _for_tags(
    task: Task, solution: Solution, featurizer: Featurizer, reasons: np.ndarray
) -> tuple[Predictor, Estimator]:
    evidence = solution.evidence
    calibration = TagCalibration.fit(evidence)
    chances = calibration.probabilities(solution.scores)
    tagging = Tagging.fit(chances, calibration.probabilities(evidence.scores), evidence.labels)
    shares = chances.mean(axis=0)
    return (
        Predictor(task.classes, shares, featurizer, solution.scorer, calibration, tagging=tagging),
        lambda rows: estimate_tags(rows, evidence, reasons, calibration, tagging),
    )


def _unknown_names(
    labels: CorpusLabels, targets: Targets, names: Features | None, catch_all: int | None
) -> list[Any]:
    """Return the classes that have no label and no known name. Refuse if too few others remain."""
    is_taught = (targets.class_counts > 0) | (names is not None and names.known)
    is_unknown = ~is_taught & (labels.by_row.class_counts == 0)
    is_unknown &= (labels.classes.astype(object) != NONE) & (np.arange(len(is_taught)) != catch_all)
    if is_taught.sum() >= (1 if targets.multilabel else 2):
        return labels.classes[is_unknown].tolist()
    if is_unknown.any():
        raise InputError(describe_unknown(labels.classes[is_unknown].tolist()))
    raise InputError(
        f"Every example of {listing(labels.classes[~is_taught])} is empty or has no word "
        "in common with another document: label a more typical one."
    )


def _originals(signatures: Signatures, targets: Targets) -> Ints:
    """Return each labelled row's first near-copy with the same label, and any other row itself."""
    originals, rows = np.arange(len(targets)), targets.rows
    if len(rows):
        kinds = np.unique(targets.labels[rows], axis=0, return_inverse=True)[1].ravel()
        originals[rows] = rows[Signatures(signatures.values[rows]).groups(kinds)]
    return originals


def _isolated(features: Features) -> Bools:
    """Tell which documents share no term with another, as a one-word answer may not."""
    terms = features.terms
    if terms is None or features.views.keys() & {"encoder"}:
        return np.zeros(len(features), bool)
    is_shared = np.bincount(terms.indices, minlength=terms.shape[1]) > 1
    return (terms @ is_shared.astype(np.float32) == 0) & (np.diff(terms.indptr) > 0)
