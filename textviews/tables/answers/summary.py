"""Describe for the run's summary how the label files and the log were resolved."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd

from textviews._utils.notes import Note
from textviews._utils.wording import listing
from textviews.settings import NONE
from textviews.tables.answers.label_parser import count_classes
from textviews.tables.answers.records import AUDIT
from textviews.tables.answers.resolution import Resolution
from textviews.tables.classes import doubts
from textviews.tables.labels import Label

# An audit's guess that is no longer a class was probably renamed if it occurs this often.
MIN_RENAMED_GUESS_COUNT = 3
MAX_LISTED_ANSWERS = 50

# By kind of note: whether it is a warning, and its template.
_FILE_NOTES = {
    "overridden labels": (False, "{file} overrides {rows:#earlier label}; ids {ids}."),
    "followed texts": (False, "{file}: {rows:#label} followed their texts to new ids; ids {ids}."),
    "edited texts": (False, "{file}: kept {rows:#label} whose text was edited; ids {ids}."),
    "unmatched labels": (True, "{file}: {rows:#label} matched no document; ids {ids}."),
    "seed examples": (False, "{file}: {rows:#text} that no document has only train the model."),
    "absent examples": (
        True,
        "{file}: set aside {rows:#label} whose text no document has. They only train the model. "
        "To join them by id, delete the file's text column; ids {ids}.",
    ),
    "absent rows": (
        True,
        "{file}: set aside {rows:#label} whose id and text no document has. They only train the "
        "model; ids {ids}.",
    ),
    "set aside": (
        True,
        "{file}: set aside {rows:#answer} whose text no document has. To confirm one, give it "
        "again on its new row: {ids}.",
    ),
    "new classes": (False, "{file} adds a new class: {ids}."),
}


def describe_resolution(resolution: Resolution) -> list[Note]:
    naming, labels = resolution.parser.naming, resolution.labels
    notes = [*naming.notes, *_describe_files(resolution)]
    if ids := [resolution.documents.ids[row] for row in np.flatnonzero(resolution.conflicts)]:
        template = "Answers conflict on {rows:#row}, marked for review; ids {ids:list}."
        notes.append(Note("conflicting answers", template, warns=True, rows=len(ids), ids=ids))
    label_counts = Counter([*labels[pd.notna(labels)], *resolution.absent["label"]])
    class_counts = count_classes(label_counts.items())
    notes += doubts(class_counts, naming.classes)
    return notes + _drop_renamed_audits(resolution.answers, {*class_counts, *naming.classes, NONE})


def _describe_files(resolution: Resolution) -> list[Note]:
    labels: dict[int, dict[int, Label]] = defaultdict(dict)  # by file index and row
    overridden_ids = defaultdict(list)
    for row, answers in resolution.ranked.items():
        parsed = [(r.file_index, resolution.parse(r.label, r.rename_count)) for r in answers]
        for (old_index, old), (index, new) in pairwise([(-1, None), *parsed]):
            if row < len(resolution.labels):
                labels[index][row] = new
                if old not in (None, new) and old_index != index:
                    overridden_ids[index].append(resolution.documents.ids[row])

    notes, known_classes = [], {*resolution.input_classes, *resolution.parser.naming.classes}
    all_absent = list(resolution.absent.itertuples())[::-1]
    for index, (file, match) in enumerate(zip(resolution.files, resolution.matches, strict=True)):
        absent = [row for row in all_absent if row.file_index == index]
        ids = [row.id for row in absent if row.text and row.id]
        rows_by_id = list(zip(ids, resolution.documents.rows_of(ids) if ids else (), strict=True))
        classes = count_classes((label, 1) for label in labels[index].values()).keys()
        values = {
            "overridden labels": overridden_ids[index],
            "followed texts": sorted(match.moved_ids),
            "edited texts": [edit.id for edit in match.edits],
            "unmatched labels": [r.id for r in match.records if r.row < 0 and r.label],
            "seed examples": [row.text_digest for row in absent if row.text and not row.id],
            "absent examples": [id_ for id_, row in rows_by_id if row >= 0],
            "absent rows": [id_ for id_, row in rows_by_id if row < 0],
            "set aside": [f"{row.id}={row.label}" for row in absent if not row.text],
            "new classes": sorted(classes - known_classes - {NONE}) if known_classes else [],
        }
        known_classes |= classes
        notes += file.notes
        if labels[index] or not file.is_log:
            template = "{file}: labels for {rows:#row}."
            notes.append(Note("label file", template, file=file.name, rows=len(labels[index])))
        for kind, (warns, template) in _FILE_NOTES.items():
            if found := values[kind]:
                listed = listing(found, MAX_LISTED_ANSWERS if warns else 5)
                facts = {"file": file.name, "rows": len(found), "ids": listed}
                notes.append(Note(kind, template, warns=warns, **facts))
    return notes


def _drop_renamed_audits(answers: pd.DataFrame, classes: set[str]) -> list[Note]:
    """Remove the guesses of an audit that would count a class's new name as errors."""
    audited = answers[answers["reason"] == AUDIT].dropna(subset=["label", "guess"])
    audited = audited.drop_duplicates(["sheet", "row"])
    template = (
        "The audit is not counted: it guessed {old!r}, which is no label now, where the "
        "commonest answer is {new!r}. If the class has a new name, give --rename '{old}={new}'."
    )
    notes = []
    for (sheet, old), rows in audited.groupby(["sheet", "guess"], sort=False):
        if isinstance(old, str) and old not in classes and len(rows) >= MIN_RENAMED_GUESS_COUNT:
            [(new, _)] = Counter(rows["label"]).most_common(1)
            answers.loc[answers["sheet"] == sheet, "guess"] = None
            notes.append(Note("renamed class", template, warns=True, old=old, new=new))
    return notes
