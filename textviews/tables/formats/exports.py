"""Convert the exports of labelling tools to plain rows of text and label."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import NamedTuple

import pandas as pd

from textviews._utils.notes import Note
from textviews.settings import NONE, Settings
from textviews.tables.cells import as_stripped
from textviews.tables.classes import class_key
from textviews.tables.columns import fold, own_results
from textviews.tables.table import Row, Table

Rows = Callable[[], Iterable[tuple[int, Row]]]  # each call reads the numbered rows from the top

_VERDICTS = {"true": True, "1": True, "false": False, "0": False, "": None}


class Export(NamedTuple):
    tool: str
    convert: Callable[[Row], Row]
    notes: list[Note]


def find_export(rows: Rows, keys: Collection[str], name: str, settings: Settings) -> Export | None:
    """Recognise a tool by the keys that its rows have, and by what they hold."""
    if own_results(keys):
        return None
    if "data" in keys and all(isinstance(row.get("data"), dict) for _, row in rows()):
        if {"annotations", "completions"} & set(keys) or {"id", "data", "predictions"} >= set(keys):
            return _label_studio(rows, name, settings)
    elif {"data", "label"} <= set(keys) and "text" not in keys and not settings.text_column:
        return Export("doccano", _doccano, [])
    if "answer" in keys and ("label" in keys or "accept" in keys):
        answers = ("accept", "reject", "ignore", None)
        if all(row.get("answer") in answers for _, row in rows()) and any(
            row.get("answer") for _, row in rows()
        ):
            return Export("Prodigy", _prodigy, [])
    return None


def convert_label_sleuth(table: Table) -> Table:
    """Put the categories that a person confirmed in ``label``, if Label Sleuth wrote the table.

    Its binary workspaces export a row for each text and ``category_name``, with True or False as
    the ``label``. A text that is False for every category gets `NONE`. Weak rows get no label.
    """
    columns = {fold(column).replace(" ", "_"): column for column in table.frame.columns}
    has_signature = {"text", "label", "label_type"} <= columns.keys()
    if not has_signature or columns.keys().isdisjoint({"category_name", "workspace_id"}):
        return table
    if "category_applies" in columns or own_results(table.frame.columns):  # already converted
        return table

    def get_cells(name: str) -> pd.Series:
        return as_stripped(table.frame[columns[name]])

    labels, is_weak = get_cells("label"), get_cells("label_type").map(class_key) == "weak"
    human_labels, frame = labels.mask(is_weak, ""), table.frame.copy()
    if "category_name" in columns and set(map(class_key, labels.unique())) <= _VERDICTS.keys():
        verdicts = [_VERDICTS[class_key(label)] for label in human_labels]
        tags = _collect_categories(get_cells("text"), get_cells("category_name"), verdicts)
        frame[columns["label"]] = pd.Series(tags, frame.index, object)
        frame["category_applies"] = labels
    else:
        frame[columns["label"]] = human_labels
    template = "{file}: an export of Label Sleuth; ignored the labels of {rows:#Weak row}."
    note = Note("weak rows", template, file=table.name, rows=int(is_weak.sum()))
    return Table(table.name, frame, [*table.notes, note])


def _collect_categories(
    texts: Iterable[str], categories: Iterable[str], verdicts: list[bool | None]
) -> list[list[str]]:
    """Return the categories of each row's text, and none for a row whose verdict is None."""
    rows = list(zip(texts, categories, verdicts, strict=True))
    confirmed: defaultdict[str, list[str]] = defaultdict(list)
    answered: defaultdict[str, set[str]] = defaultdict(set)
    for text, category, verdict in rows:
        if verdict is not None:
            answered[text].add(class_key(category))
        if verdict:
            confirmed[text].append(category)
    all_categories = set().union(*answered.values())
    return [
        [] if verdict is None else confirmed[text] or [NONE] * (answered[text] == all_categories)
        for text, _, verdict in rows
    ]


def _doccano(row: Row) -> Row:
    """Earlier versions call the text ``data``. Later ones write plain rows."""
    return {"text" if key == "data" else key: value for key, value in row.items()}


def _prodigy(row: Row) -> Row:
    """``label`` is what a person was asked about, and ``accept`` what they chose among options."""
    if row.get("answer") in ("reject", "ignore"):
        return row | {"label": None, "asked_label": row.get("label")}
    return row | {"label": row["accept"] if "accept" in row else row.get("label")}


def _label_studio(rows: Rows, name: str, settings: Settings) -> Export:
    questions: dict[str, int] = {}  # the most choices that one answer to each has
    disputed = []
    for number, task in rows():
        answers = _answers(task)
        disputed += [number] if any(len(given) > 1 for given in answers.values()) else []
        for question, given in answers.items():
            questions[question] = max(questions.get(question, 0), *map(len, given))
    template = "{file}: annotators disagree on rows {numbers:list}, which count as unlabelled."
    notes = (
        [Note("disputed", template, warns=True, file=name, numbers=disputed)] if disputed else []
    )
    columns = dict(zip(questions, questions, strict=True))
    if len(questions) == 1 and settings.label_column not in questions:
        columns = dict.fromkeys(questions, "label")
    return Export("Label Studio", partial(_task_row, columns, questions), notes)


def _task_row(columns: dict[str, str], most: dict[str, int], task: Row) -> Row:
    """Give the task's data, and a column for each question. Predictions are nobody's labels."""
    row = {"id": task.get("id")}
    row |= {f"data.{k}" if k in columns.values() else k: v for k, v in task["data"].items()}
    answers = _answers(task)
    for question, column in columns.items():
        given = answers.get(question, set())
        choices = list(next(iter(given))) if len(given) == 1 else []
        row[column] = choices if most[question] > 1 else next(iter(choices), None)
    return row


def _answers(task: Row) -> dict[str, set[tuple[str, ...]]]:
    """Return the different answers that people gave to each question."""
    made = _objects(task.get("annotations") or task.get("completions"))
    made = [annotation for annotation in made if not annotation.get("was_cancelled")]
    answers: dict[str, set[tuple[str, ...]]] = {}
    for annotation in [a for a in made if a.get("ground_truth")] or made:
        for result in _objects(annotation.get("result")):
            for value in _objects([result.get("value")]):
                paths = ["/".join(map(str, path)) for path in value.get("taxonomy") or []]
                # A choice that has a start is about a span, and not the document.
                if (choices := value.get("choices") or paths) and "start" not in value:
                    question = str(result.get("from_name", "label"))
                    answers.setdefault(question, set()).add(tuple(sorted(map(str, choices))))
    return answers


def _objects(items: object) -> list[Row]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
