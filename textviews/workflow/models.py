"""From settings to a model, and back."""

from __future__ import annotations

from typing import Any

from msgspec.structs import asdict
from sklearn.utils.validation import check_is_fitted

from textviews.classifier import MultiViewClassifier
from textviews.settings import Settings
from textviews.tables import Corpus
from textviews.tables.cells import cell_text
from textviews.views import with_columns

# How a table was read and judged. A model remembers these, so that `predict` does the same.
REMEMBERED = (
    "text_column",
    "feature_columns",
    "min_confidence",
    "tag_separator",
    "unlabeled",
    "rename",
)


def new_model(settings: Settings, multilabel: bool = False) -> MultiViewClassifier:
    """Return an estimator with every setting that is one of its parameters."""
    # The reader has already found the tags, and turned whatever means "no label" into None.
    options = asdict(settings) | {"multilabel": multilabel, "unlabeled": None}
    model = MultiViewClassifier()
    return model.set_params(**{name: options[name] for name in model.get_params(deep=False)})


def documents_of(corpus: Corpus) -> list[str]:
    """Return what a model reads: each text, with the row's feature columns."""
    return with_columns(corpus.texts, corpus.feature_values)


def table_settings(settings: Settings, corpus: Corpus) -> dict[str, Any]:
    """Return the settings that a model remembers. ``rename`` includes the answer log's renames."""
    remembered = {name: getattr(settings, name) for name in REMEMBERED}
    if corpus.renames:
        former_names = {old for _, old, _ in corpus.renames}
        final_names = {old: corpus.spell(old) for old in [*settings.rename, *sorted(former_names)]}
        # A former name that is in use again is ambiguous, as is a rename to it.
        reused_names = former_names & {*final_names.values(), *_get_corpus_classes(corpus)}
        remembered["rename"] = {
            old: new for old, new in final_names.items() if reused_names.isdisjoint((old, new))
        }
    return remembered


def settings_for(model: MultiViewClassifier, **options: Any) -> Settings:
    """Return the settings under which ``model`` predicts: ``options``, over those of its fit."""
    check_is_fitted(model)
    given = {name: value for name, value in options.items() if value is not None}
    settings = Settings.of(**model.table_settings_ | given)
    # So that people's labels take the model's spellings.
    return settings.replace(classes=dict.fromkeys(class_names(model), ""))


def class_names(model: MultiViewClassifier) -> list[str]:
    """Return the classes as a table holds them: as text."""
    return [cell_text(name) for name in model.classes_.tolist()]


def get_current_class_names(model: MultiViewClassifier, corpus: Corpus) -> list[str]:
    """Return the model's classes after the renames of ``corpus``.

    A name that the log renamed and then gave to another class denotes that class, and is kept.
    """
    current_names = _get_corpus_classes(corpus) if corpus.renames else set()
    return [name if name in current_names else corpus.spell(name) for name in class_names(model)]


def _get_corpus_classes(corpus: Corpus) -> set[str]:
    labels = set(corpus.labels) - {None}
    return set(corpus.classes).union(*labels) if corpus.multilabel else {*corpus.classes, *labels}
