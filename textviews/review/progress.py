"""The state that the page polls: classes, counts, the model's status and advice."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from textviews._utils.addresses import format_redacted
from textviews._utils.wording import count, percent_range
from textviews.review.export import FORMATS
from textviews.review.fitted_model import FittedModel, get_usable_estimate
from textviews.review.session import Session
from textviews.review.snapshot import AnnotationSnapshot
from textviews.settings import NONE
from textviews.trust.tags import TagEstimate
from textviews.workflow.audit import describe_audit, describe_threshold

# A refit that ends sooner shows no progress bar, which would only flicker.
PROGRESS_BAR_DELAY_SECONDS = 2
# Below this number of labels per class, more labels nearly always help.
MIN_LABELS_PER_CLASS = 10
# The estimate is compared with its value at this fraction of the labels.
BASELINE_FRACTION = 0.7
# A smaller change in the estimate is within its noise.
MIN_SIGNIFICANT_GAIN = 0.02
# With a wider interval, the estimate can stay flat while the accuracy rises.
MAX_PLATEAU_INTERVAL_WIDTH = 0.15


def get_state(session: Session) -> dict[str, Any]:
    """Return everything that the page shows, except documents."""
    snapshot, trainer = session.get_snapshot(), session.trainer
    # Read before ``fitted``, so that an outdated model is never reported as up to date.
    is_training = trainer.trained_snapshot is not snapshot and not trainer.error_message
    fitted, corpus = trainer.fitted, snapshot.corpus
    elapsed_seconds = time.monotonic() - trainer.start_time
    is_slow = trainer.trained_snapshot is None or elapsed_seconds > PROGRESS_BAR_DELAY_SECONDS
    return {
        "name": session.name,
        "log_path": format_redacted(session.log.path.absolute()),
        "formats": list(FORMATS.items()),
        "is_multilabel": corpus.multilabel,
        "document_count": len(corpus.texts),
        "labeled_count": len(snapshot.labeled_rows),
        "classes": snapshot.classes,
        "descriptions": [corpus.classes.get(name, "") for name in snapshot.classes],
        "class_counts": _get_class_counts(snapshot, fitted),
        "last_rename": corpus.renames[-1] if corpus.renames else None,
        "audit": _get_audit_state(snapshot),
        "model_version": trainer.model_version,
        "is_training": is_training,
        "stage": trainer.stage if is_training and is_slow else None,
        "training_error": trainer.error_message,
        "has_model": fitted is not None,
        "coverage": fitted and fitted.coverage,
        "estimate": fitted and _format_estimate(fitted),
        "caveats": _get_caveats(fitted) if fitted else [],
        "learning_curve": list(trainer.learning_curve.items()) if fitted else [],
        "advice": fitted and _get_advice(fitted, trainer.learning_curve),
        "topic_count": len(fitted.topics) if fitted else 0,
        "suspect_count": len(fitted.get_suspect_rows(snapshot)) if fitted else 0,
    }


def compute_recent_gain(curve: Mapping[int, float]) -> tuple[int, float] | None:
    """Return the number of recent labels and their gain in accuracy, if ``curve`` is long enough.

    Examples
    --------
    >>> compute_recent_gain({40: 0.5, 70: 0.5, 100: 0.75})
    (30, 0.25)
    >>> compute_recent_gain({90: 0.5, 100: 0.75}) is None
    True
    """
    label_counts, accuracies = np.array(list(curve)), np.array(list(curve.values()))
    last_count = max(curve, default=0)
    baseline_count = max((n for n in curve if n <= BASELINE_FRACTION * last_count), default=None)
    if baseline_count is None:
        return None
    # Neighbouring points are averaged, because one answer can move the estimate by several points.
    baseline, latest = (
        accuracies[(0.95 * n <= label_counts) & (label_counts <= n)].mean()
        for n in (baseline_count, last_count)
    )
    return last_count - baseline_count, float(latest - baseline)


def _get_class_counts(
    snapshot: AnnotationSnapshot, fitted: FittedModel | None
) -> list[dict[str, Any]]:
    predicted = fitted.predicted_counts if fitted and fitted.has_current_classes(snapshot) else {}
    return [
        {"name": name, "labeled": snapshot.class_counts[name], "predicted": predicted.get(name, 0)}
        for name in [*snapshot.classes, NONE]
    ]


def _get_caveats(fitted: FittedModel) -> list[str]:
    """Return the model's notes, and the estimate's caveats unless it is too wide to be shown."""
    notes = list(map(str, fitted.model.notes_))
    if fitted.model.estimate_ and get_usable_estimate(fitted.workspace) is None:
        return notes
    return [*notes, *fitted.workspace.findings.caveats]


def _get_advice(fitted: FittedModel, curve: Mapping[int, float]) -> str:
    snapshot = fitted.snapshot
    if fitted.coverage is None:
        return "Every document is labelled."
    if fitted.topics:
        return f"More labels will help: no class covers {count(len(fitted.topics), 'topic')} yet."
    if len(snapshot.labeled_rows) < MIN_LABELS_PER_CLASS * len(snapshot.classes):
        scope = "with each tag" if snapshot.corpus.multilabel else "in each class"
        return f"More labels will help: aim for {MIN_LABELS_PER_CLASS} or more {scope}."
    if (recent_gain := compute_recent_gain(curve)) is None:
        return "It is too early to tell whether more labels help."
    label_count, gain = recent_gain
    if gain >= MIN_SIGNIFICANT_GAIN:
        return f"More labels still help: the last {label_count:,} added {100 * gain:.0f} points."
    if gain <= -MIN_SIGNIFICANT_GAIN:
        return f"The estimate is still settling: it fell over the last {label_count:,} labels."
    estimate = fitted.model.estimate_
    if estimate is None or estimate.high - estimate.low > MAX_PLATEAU_INTERVAL_WIDTH:
        return "The estimate is still too rough to show whether more labels help."
    next_step = "save" if snapshot.audit else "audit"
    return f"The last {label_count:,} labels changed little, so this is a good time to {next_step}."


def _format_estimate(fitted: FittedModel) -> dict[str, Any]:
    if (estimate := get_usable_estimate(fitted.workspace)) is None:
        return {"value": None, "detail": "There are too few labels for an estimate."}
    detail = f"likely {percent_range(estimate.low, estimate.high)}"
    if isinstance(estimate, TagEstimate):
        detail += (
            f", for whole sets of tags. Precision is about {estimate.precision:.0%}, "
            f"and recall {estimate.recall:.0%}."
        )
    return {"value": estimate.accuracy, "detail": detail}


def _get_audit_state(snapshot: AnnotationSnapshot) -> dict[str, Any] | None:
    size = snapshot.audit_sample["row"].nunique()
    if not size:
        return None
    progress = {"size": size, "answered_count": size - len(snapshot.pending_audit_rows)}
    if (audit := snapshot.audit) is None:
        return progress
    return progress | {
        "summary": f"Audited: {audit.accuracy:.0%} right ({percent_range(audit.low, audit.high)}).",
        "result": [describe_audit(audit), describe_threshold(audit)],
    }
