"""The commands as Python functions, on tables."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from textviews._utils.checks import check_count
from textviews._utils.notes import Note
from textviews.classifier import MultiViewClassifier, load
from textviews.errors import InputError, InputWarning
from textviews.jobs import is_job_file
from textviews.settings import DEFAULT_DRAWS, DEFAULT_SUGGESTIONS, Settings
from textviews.tables import Source
from textviews.tables.frames import in_kind
from textviews.workflow import Workspace
from textviews.workflow.destinations import writing
from textviews.workflow.inputs import read_input
from textviews.workflow.models import settings_for
from textviews.workflow.predict import predict_batches
from textviews.workflow.summary import Summary

Columns = str | Sequence[str] | None


@dataclass(frozen=True, repr=False)
class Result:
    """What `fit` returns. It prints as the command's summary, and a notebook shows its report.

    Attributes
    ----------
    table : table
        As from `label`.
    """

    table: Any
    _workspace: Workspace

    @property
    def model(self) -> MultiViewClassifier:
        return self._workspace.model

    @property
    def attrs(self) -> dict[str, Any]:
        """The ``estimate``, ``audit``, ``topics``, ``suspects``, ``conflicts`` and ``notes``."""
        return self._workspace.summary.as_dict()

    def __repr__(self) -> str:
        return "\n".join(self._workspace.summary.lines())

    def _repr_html_(self) -> str:
        from textviews.report import notebook_html  # slow to import

        return notebook_html(self._workspace)


def label(
    frame: Source,
    text_column: Columns = None,
    label_column: Columns = None,
    min_confidence: float | None = None,
    **options: Any,
) -> Any:
    """Return a copy of ``frame`` with a label for every row.

    Parameters
    ----------
    frame : table, path or URL
        A pandas, Polars, Arrow or Hugging Face table, a file or folder, or a database with
        ``query``.
    text_column : str or list of str, default="text"
        Several are joined.
    label_column : str or list of str, default="label"
        Several columns give tags.
    min_confidence : float, default=0.8
        Predictions below this need review.
    **options
        Any other field of `Settings`, such as ``labels``, ``classes`` or ``save_model``.

    Returns
    -------
    table
        Polars for Polars, Arrow for Arrow, and otherwise a pandas DataFrame.
        With ``predicted_label``, ``confidence``, ``label_source``, ``needs_review`` and
        ``review_reason`` added. A DataFrame has `Result.attrs` as its ``attrs``; for other kinds,
        call `fit`.

    Examples
    --------
    >>> texts = ["the app crashes", "refund my invoice", "app crashes again"]
    >>> tickets = pd.DataFrame({"text": texts, "label": ["bug", "billing", None]})
    >>> label(tickets)["predicted_label"].tolist()
    ['bug', 'billing', 'bug']
    """
    return _fit(frame, _options(text_column, label_column, min_confidence) | options).table


def fit(frame: Source, **options: Any) -> Result:
    """Do `label`, and return the table with the model and all that is known of the labels.

    Examples
    --------
    >>> texts = ["the app crashes", "refund my invoice", "app crashes again"]
    >>> result = fit(pd.DataFrame({"text": texts, "label": ["bug", "billing", None]}))
    >>> result.model.classes_.tolist(), result.attrs["audit"]
    (['billing', 'bug'], None)
    """
    return _fit(frame, options)


def predict(
    model: MultiViewClassifier | str | os.PathLike[str],
    frame: Source,
    text_column: Columns = None,
    label_column: Columns = None,
    min_confidence: float | None = None,
    **options: Any,
) -> Any:
    """Return a copy of ``frame`` labelled by a model, or by the one saved in a folder.

    The options and the result are as for `label`, and a row that has a human label keeps it.
    A model that `label` saved remembers its text columns and ``min_confidence``.
    """
    model = model if isinstance(model, MultiViewClassifier) else load(model)
    settings = settings_for(model, **_options(text_column, label_column, min_confidence), **options)
    summary = Summary()
    [result] = predict_batches(model, [read_input(frame, settings)], settings, summary)
    _warn(summary.notes)
    return _annotated(result, summary, frame)


def suggest(
    frame: Source,
    text_column: Columns = None,
    label_column: Columns = None,
    n: int | None = None,
    *,
    audit: int | None = None,
    **options: Any,
) -> Any:
    """Return a review sheet: fill in its ``label`` column, and pass it back as ``labels``.

    Parameters
    ----------
    frame, text_column, label_column, **options
        As for `label`. ``frame`` may also be a job file.
    n : int, default=None
        How many rows to pick for the model to learn from. None is 50.
    audit : int, default=None
        Instead, draw this many predictions at random, to measure their accuracy.

    Returns
    -------
    DataFrame
        ``id``, ``text``, ``guess``, ``confidence``, ``reason`` and an empty ``label``. An audit
        also has ``audit_size``, by which deleted rows are noticed.

    Examples
    --------
    >>> texts = ["the app crashes", "refund my invoice", "app crashes again", "invoice is wrong"]
    >>> suggest(pd.DataFrame({"text": texts}), n=2)["reason"].tolist()
    ['representative', 'representative']
    """
    settings = Settings.of(**_options(text_column, label_column), **options)
    workspace = open_workspace(frame, settings)
    sheet = draw_sheet(workspace, n, audit).reset_index(drop=True)
    _warn(workspace.notes)
    return _annotated(sheet, Summary(workspace.notes), frame)


def evaluate(
    frame: Source,
    text_column: Columns = None,
    label_column: Columns = None,
    min_confidence: float | None = None,
    *,
    n_labels: int | None = None,
    draws: int = DEFAULT_DRAWS,
    methods: Sequence[str] | None = None,
    **options: Any,
) -> Any:
    """Compare methods on the labelled rows, by showing each a few labels and hiding the rest.

    Parameters
    ----------
    frame, text_column, label_column, min_confidence, **options
        As for `label`, except ``method``.
    n_labels : int, default=None
        How many labels to show. None is ten for each class, but at most 3/4 of those known.
    draws : int, default=3
        How many times to choose them afresh. Every method gets the same draws.
    methods : list of str, default=None
        Any ``method`` of `MultiViewClassifier`, "tfidf alone" and so on for each view, and
        "scikit-learn", a logistic regression on TF-IDF. None is all of them, but leaves out
        the classic methods' ``coverage`` and ``precision``, which are slow to measure.

    Returns
    -------
    DataFrame
        Means over the draws, for each ``method`` at ``n_labels``, and for the first method at
        smaller and larger numbers too: ``accuracy``, its deviation ``accuracy_sd``, ``macro_f1``,
        ``coverage`` (the share that needs no review), ``precision`` (the accuracy of those) and
        ``f1:<class>``. ``attrs["n_labels"]`` is the number at which the methods are compared.

    Examples
    --------
    >>> texts = [f"{topic} {n}" for topic in ("app crashes", "refund invoice") for n in range(8)]
    >>> tickets = pd.DataFrame({"text": texts, "label": ["bug"] * 8 + ["billing"] * 8})
    >>> scores = evaluate(tickets, n_labels=4, methods=["scikit-learn"])
    >>> scores["n_labels"].tolist(), float(scores["accuracy"].iloc[-1])
    ([2, 4, 8, 12], 1.0)
    """
    from textviews.workflow.evaluate import evaluate_corpus  # its baseline is slow to import

    if "method" in options:
        raise InputError("evaluate compares several methods: name them in methods=[...].")
    settings = Settings.of(**_options(text_column, label_column, min_confidence), **options)
    corpus = read_input(frame, settings)
    scores = evaluate_corpus(corpus, settings, n_labels, draws, methods)
    _warn(corpus.notes)
    return _annotated(scores, Summary(corpus.notes), frame)


def open_workspace(source: Source, settings: Settings) -> Workspace:
    """Read the documents or, given a job file, take the job as it was last published."""
    if not is_job_file(source):
        return Workspace(read_input(source, settings), settings)
    if settings.replace(cache_dir=None) != Settings():
        raise InputError(f"A job takes its settings from {source}: leave the options out.")
    from textviews.jobs.published import open_job

    return open_job(source)


def draw_sheet(workspace: Workspace, n: int | None, audit: int | None) -> pd.DataFrame:
    """Return rows to label, or an audit."""
    if audit is None:
        return workspace.suggest(check_count("n", DEFAULT_SUGGESTIONS if n is None else n, 1))
    if n is not None:
        raise InputError(
            "An audit is a sheet of its own: ask for rows to label or for an audit, not both."
        )
    return workspace.audit(check_count("audit", audit, 1))


def save_extras(workspace: Workspace) -> list[str]:
    """Write the model and the report, if the settings ask for them, and say where they are."""
    settings, lines = workspace.settings, []
    if settings.save_model:
        workspace.model.save(settings.save_model)
        lines.append(f"Saved the model in {settings.save_model}.")
    if settings.report:
        from textviews.report import write_report  # slow to import

        write_report(workspace, settings.report)
        lines.append(f"The report is in {settings.report}.")
    return lines


def _options(
    text_column: Columns, label_column: Columns, min_confidence: float | None = None
) -> dict[str, Any]:
    # The usual name is not insisted on, since the labels may all come from other files.
    label_column = None if label_column == "label" else label_column
    return {
        "text_column": text_column,
        "label_column": label_column,
        "min_confidence": min_confidence,
    }


def _fit(source: Source, options: dict[str, Any]) -> Result:
    settings = Settings.of(**options)
    # A string in a list is a text, so the file that it happens to name is not an input.
    is_list = isinstance(source, list | tuple)
    paths = [item for item in source if isinstance(item, os.PathLike)] if is_list else source
    with writing(paths, None, settings):
        workspace = Workspace(read_input(source, settings), settings).fit()
        save_extras(workspace)
    _warn(workspace.notes, stacklevel=4)
    return Result(_annotated(workspace.frame, workspace.summary, source), workspace)


def _annotated(table: pd.DataFrame, summary: Summary, source: Source) -> Any:
    table.attrs |= summary.as_dict()
    return in_kind(table, source)


def _warn(notes: Iterable[Note], stacklevel: int = 3) -> None:
    for note in notes:
        if note.warns:
            warnings.warn(str(note), InputWarning, stacklevel)
