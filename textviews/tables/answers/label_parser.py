"""Parse label cells into classes or tags, with the log's renames applied."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np

from textviews.settings import NONE, Settings
from textviews.tables.answers.records import CLASS, CORRECTION, RENAME, Record
from textviews.tables.classes import Naming, class_key
from textviews.tables.labels import Label, as_list, check_not_joined, names_in


class LabelParser:
    """Parses a label cell, given all the cells, which determine the tags and the spellings."""

    def __init__(
        self, counts: Counter[tuple[str, int]], log_records: list[Record], settings: Settings
    ) -> None:
        self._separator = separator = settings.tag_separator
        tag_sets = [set(map(class_key, as_list(cell, separator) or ())) for cell, _ in counts]
        self.multilabel = bool(separator) or any(len(tags - {""}) > 1 for tags in tag_sets)
        self._tags = set().union(*tag_sets) if self.multilabel else None
        name_counts: Counter[tuple[str, int]] = Counter()
        for (cell, rename_count), row_count in counts.items():
            for name in names_in(cell, separator, self._tags):
                name_counts[name, rename_count] += row_count
        if not self.multilabel and separator is None:
            # A class that was named, or chosen on the review page, is never a list of tags.
            chosen = [r.label for r in log_records if not r.source and r.reason != CORRECTION]
            named = {*settings.classes, *settings.rename.values(), *chosen} - {""}
            plain = {cell for cell, _ in counts if as_list(cell, separator) is None}
            check_not_joined(plain - settings.rename.keys(), named)
        self.renames = [(r.action, r.replaces, r.label) for r in log_records if r.kind == RENAME]
        described = [
            (r.label, r.description, r.rename_count) for r in log_records if r.kind == CLASS
        ]
        self.naming = Naming(
            name_counts, settings, [rename[1:] for rename in self.renames], described
        )

    def __call__(self, cell: str, rename_count: int = 0) -> Label:
        cell_names = names_in(cell, self._separator, self._tags)
        names = {self.naming(name, rename_count) for name in cell_names}
        if self.multilabel:
            return tuple(sorted(names - {NONE} or names)) or None
        return min(names, default=None)

    def parse_cells(self, cells: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(cache(self), cells), object)


def count_classes(label_counts: Iterable[tuple[Label, int]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, row_count in label_counts:
        if label and row_count:
            counts.update(dict.fromkeys([label] if isinstance(label, str) else label, row_count))
    return counts
