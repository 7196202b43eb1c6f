"""Match records to documents: by their text, or by their id if the ids are stable."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from textviews._utils.typing import Ints
from textviews.tables.answers.check import checksum_texts
from textviews.tables.answers.records import (
    EDIT,
    Record,
    digest_raw_text,
    digest_text,
    normalize_text,
)

# Ids are stable if this fraction of the other answers kept both their id and their text.
MIN_STABLE_FRACTION = 0.9

# A document as a record knows it: the id, the text digest and the label column's cell.
Key = tuple[str, str, str]


@dataclass(eq=False)
class Documents:
    """The rows that records can match. Rows with the same id and input label are one document."""

    typed_ids: pd.Series
    texts: list[str]
    input_labels: pd.Categorical
    row_offset: int = 0  # the number of rows in earlier batches

    @cached_property
    def ids(self) -> list[str]:
        typed_ids = self.typed_ids.tolist()
        return [id_ or digest_text(text) for id_, text in zip(typed_ids, self.texts, strict=True)]

    @cached_property
    def digests(self) -> list[str]:
        return list(map(digest_text, self.texts)) if (self.typed_ids != "").any() else self.ids

    @cached_property
    def legacy_digests(self) -> dict[str, str]:
        """The current digest for each one that differed in version 0.2, which did not normalize."""
        return {
            digest_raw_text(text): digest_raw_text(normalized)
            for text in self.texts
            if (normalized := normalize_text(text)) != text
        }

    def migrate_digests(self, records: Sequence[Record]) -> Sequence[Record]:
        """Replace the `legacy_digests` in the ids and text digests of ``records``."""
        if not (records and (digests := self.legacy_digests)):
            return records
        return [
            record._replace(
                id=digests.get(record.id, record.id),
                text_digest=digests.get(record.text_digest, record.text_digest),
            )
            for record in records
        ]

    @cached_property
    def first_copy(self) -> Ints:
        """For each row, the first row of its document."""
        if (self.typed_ids != "").all() and self.typed_ids.is_unique:
            return np.arange(len(self.texts))
        id_codes = pd.factorize(np.array(self.ids, object))[0]
        codes = id_codes * len(self.input_labels.categories) + self.input_labels.codes
        _, first_rows, inverse = np.unique(codes, return_index=True, return_inverse=True)
        return first_rows[inverse]

    @cached_property
    def has_row_numbers(self) -> bool:
        """Whether the ids count the rows, in any order, and so may shift at any export."""
        if not len(self.texts) or not self.typed_ids.str.fullmatch(r"[0-9]{1,15}").all():
            return False
        numbers = self.typed_ids.astype("int64")
        return numbers.min() <= self.row_offset + 2 and np.ptp(numbers) < len(numbers)

    @cached_property
    def _first_row_by_id(self) -> pd.Series:
        rows = pd.Series(np.arange(len(self.texts)), pd.Index(self.ids, dtype=object))
        return rows[~rows.index.duplicated()]

    def rows_of(self, ids: Sequence[str]) -> Ints:
        """Return the first row that has each id, or -1."""
        indices = self._first_row_by_id.index.get_indexer(pd.Index(ids, dtype=object))
        return np.append(self._first_row_by_id.to_numpy(), -1)[indices]

    @cached_property
    def _digest_index(self) -> pd.Index:
        return pd.Index(self.digests, dtype=object)

    def find_copies(self, digests: set[str]) -> dict[str, list[int]]:
        """Return the first row of each document that has one of ``digests``."""
        copies = defaultdict(list)
        for row in np.flatnonzero(self._digest_index.isin(digests)).tolist() if digests else ():
            if self.first_copy[row] == row:
                copies[self.digests[row]].append(row)
        return dict(copies)


@dataclass(frozen=True)
class Match:
    """The records of one file, each with its ``row`` or -1.

    Attributes
    ----------
    moved_ids : set of str
        The ids whose text was found under another id.
    edits : list of Record
        For each document that was matched by a stable id, its old and new text digests.
    has_shifted_ids : bool
        Whether some id now belongs to another text while its own text has another id.
    """

    records: list[Record]
    moved_ids: set[str]
    edits: list[Record]
    has_shifted_ids: bool


def match_records(
    records: Sequence[Record], documents: Documents, edits: Iterable[Record]
) -> Match:
    """Match one file's records. ``edits`` are the text edits that earlier runs have logged."""
    records = documents.migrate_digests(records)
    versions: dict[str, set[str]] = defaultdict(set)
    latest_digests = {}
    for edit in edits:
        versions[edit.id] |= {edit.replaces, edit.text_digest}
        latest_digests[edit.id] = edit.text_digest

    def get_key(record: Record) -> Key:
        digest = record.text_digest
        if digest in versions.get(record.id, ()):
            digest = latest_digests[record.id]
        has_typed_id = record.id not in ("", digest)
        return (record.id, digest, "") if has_typed_id else ("", digest, record.input_label)

    keys = list(map(get_key, records))
    groups: dict[Key, list[Record]] = defaultdict(list)
    for key, record in zip(keys, records, strict=True):
        groups[key].append(record)

    rows: dict[Key, int] = {}
    rows_with_other_text: dict[Key, int] = {}
    for key, row in zip(
        groups, documents.rows_of([key[0] for key in groups]).tolist(), strict=True
    ):
        if row >= 0:
            id_, digest, _ = key
            text = documents.texts[row]
            is_same_text = (
                not digest
                or digest_text(text)
                in (digest, *(versions[id_] if digest in versions[id_] else ()))
                or [groups[key][0].text_checksum] == checksum_texts([text])
            )
            (rows if is_same_text else rows_with_other_text)[key] = row

    unchanged_count = sum(1 for _, digest, _ in rows if digest)
    moved = _follow_texts(groups, rows, documents)
    moved_ids = {id_ for id_, _, _ in moved if id_}
    has_shifted_ids = not moved.keys().isdisjoint(rows_with_other_text)
    other_count = unchanged_count + len(moved_ids) + len(rows_with_other_text) - 1
    new_edits = []
    if (
        rows_with_other_text
        and unchanged_count >= max(1, MIN_STABLE_FRACTION * other_count)
        and not (has_shifted_ids or documents.has_row_numbers)
    ):
        rows |= rows_with_other_text
        new_edits = [
            Record(kind=EDIT, id=id_, replaces=old, text_digest=digest_text(documents.texts[row]))
            for (id_, old, _), row in rows_with_other_text.items()
        ]
    rows |= moved
    matched = [
        record._replace(row=rows.get(key, -1), text_digest=key[1])
        for key, record in zip(keys, records, strict=True)
    ]
    return Match(matched, moved_ids, new_edits, has_shifted_ids)


def _follow_texts(
    groups: dict[Key, list[Record]], rows: dict[Key, int], documents: Documents
) -> dict[Key, int]:
    """Find the text of each key that ``rows`` lacks, preferring a duplicate with no record."""
    keys = [key for key in groups if key not in rows]
    copies = documents.find_copies({digest for _, digest, _ in keys} - {""})
    taken_rows = {row: key for key, row in rows.items()}
    free_rows = {d: deque(r for r in found if r not in taken_rows) for d, found in copies.items()}
    moved = {}
    for key in keys:
        id_, digest, input_label = key
        if digest not in copies:
            continue
        first_row = copies[digest][0]
        if documents.ids[first_row] == digest:  # without ids, duplicates differ by input label
            by_label = {documents.input_labels[row]: row for row in copies[digest]}
            only_row = first_row if len(by_label) == 1 else -1
            row = by_label.get(input_label, by_label.get("", only_row))
        elif free_rows[digest]:
            row = free_rows[digest].popleft()
            taken_rows[row] = key
        else:
            # Two ids in one write were two documents. Otherwise one document has changed its id.
            writes = Counter(
                write
                for other in (key, taken_rows[first_row])
                for write in {record.action or record.time for record in groups[other]}
            )
            row = -1 if id_ and max(writes.values()) > 1 else first_row
        if row >= 0:
            moved[key] = row
    return moved
