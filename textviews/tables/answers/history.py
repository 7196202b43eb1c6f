"""The rule that decides between the answers about one document: the newer one wins."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from textviews.tables.answers.records import (
    AUDIT,
    CARRIED,
    CORRECTION,
    LABEL_COLUMN,
    SEEN,
    Record,
)


@dataclass(eq=False)
class History:
    """Everything that was said about one document.

    Attributes
    ----------
    current : list of Record
        The labels that the label column and the label files give now, in that order. The ``time``
        of each is its file's modification time.
    logged : list of Record
        The log's records, oldest first.
    unread_sources : container of str
        The logged sources that still exist but are not read in this run.
    """

    current: list[Record]
    logged: list[Record]
    unread_sources: Container[str] = ()

    @cached_property
    def in_force(self) -> list[int]:
        """The indices of the logged labels that were neither withdrawn nor changed at source."""
        indices: list[int] = []
        for index, record in enumerate(self.logged):
            if record.label or record.reason != AUDIT:  # a blank audit record is a question
                indices = [i for i in indices if not _supersedes(record, self.logged[i])]
                indices += [index] if record.label else []
        return indices

    @cached_property
    def logged_indices(self) -> list[int | None]:
        """For each current label, the index of the logged record of the same answer, if any."""
        stored = [(index, self.logged[index]) for index in reversed(self.in_force)]
        read_sources = {(record.source, record.question) for record in self.current}

        def find_index(record: Record) -> int | None:
            same_question = [(i, old) for i, old in stored if old.question == record.question]
            for index, old in same_question:
                if old.source == record.source:
                    return index if old.label == record.label else None
            for index, old in same_question:  # the file may have been renamed or copied
                is_source_gone = (old.source, old.question) not in read_sources and (
                    old.source not in self.unread_sources
                )
                if old.label == record.label and (record.reason or (old.source and is_source_gone)):
                    return index
            return None

        return list(map(find_index, self.current))

    @cached_property
    def anchor(self) -> int | None:
        """The index of the newest logged answer that no current label file repeats."""
        for index in reversed(self.in_force):
            record = self.logged[index]
            is_repeated = record.source and index in self.logged_indices
            if record.kind not in (SEEN, CARRIED) and not is_repeated:
                return index
        return None

    @cached_property
    def dated(self) -> list[tuple[float, Record]]:
        """Each current label with its position in the log, and its time if it is not the newest."""
        direct = [(i, self.logged[i]) for i in self.in_force if not self.logged[i].source]
        seen_labels = {record.label for record in self.logged if record.source}

        def estimate_position(record: Record) -> tuple[float, str]:
            for index, answer in direct:
                # Version 0.2, and a person who edits the log, record no input label.
                is_replaced = record.label not in seen_labels and (
                    record.label in (answer.replaces, answer.input_label)
                    or (record.source == LABEL_COLUMN and not (answer.action or seen_labels))
                )
                if is_replaced or "" < record.time < answer.time:
                    return index - 0.5, answer.time if is_replaced else record.time
            return math.inf, ""

        dated = []
        for record, index in zip(self.current, self.logged_indices, strict=True):
            position, time = (
                estimate_position(record) if index is None else (index, self.logged[index].time)
            )
            is_older = self.anchor is not None and position <= self.anchor
            dated.append((position, record._replace(time=time if is_older else "")))
        return dated

    @cached_property
    def ranked(self) -> list[Record]:
        """The answers in ascending priority, so the last one is the document's label."""
        if not self.logged and all(record.kind != CARRIED for record in self.current):
            return self.current
        answers = [pair for pair in self.dated if pair[1].kind != CARRIED]
        older = [(position, record) for position, record in answers if record.time]
        older += [
            (index, self.logged[index])
            for index in self.in_force
            if index == self.anchor or not self.logged[index].source
        ]
        ranked = [record for _, record in sorted(older, key=lambda pair: pair[0])]
        ranked += [record for _, record in answers if not record.time]

        # A carried label fills a blank, or replaces the input label that it had already replaced.
        is_withdrawn = any(not (r.label or r.source or r.reason == AUDIT) for r in self.logged)
        if not is_withdrawn and all(record.source == LABEL_COLUMN for record in ranked):
            for record in [*self.current, *(self.logged[index] for index in self.in_force)]:
                if record.kind == CARRIED and (
                    not ranked or ranked[-1].label == record.input_label != record.label
                ):
                    ranked.append(record)
        return ranked

    def find_unlogged(self, kinds: Container[str]) -> list[Record]:
        """Return the current labels that the log lacks as one of ``kinds`` from their source."""
        return [
            record
            for (_, record), index in zip(self.dated, self.logged_indices, strict=True)
            if index is None
            or self.logged[index].source != record.source
            or self.logged[index].kind not in kinds
        ]


def _supersedes(new: Record, old: Record) -> bool:
    if new.label:
        return bool(new.source) and (new.source, new.question) == (old.source, old.question)
    if not new.source:  # a person's withdrawal
        return True
    # A cleared cell, whose answer may also be logged under a former name of its file.
    return bool(old.source) and (old.source == new.source or old.label == new.replaces)


def has_conflict(ranked: Sequence[Record], parse: Callable[[str, int], object]) -> bool:
    """Return whether annotators disagree, or the order of the two last answers is unknown."""
    if len(ranked) < 2:
        return False
    previous, last = ranked[-2:]

    def get_label(record: Record) -> object:
        return parse(record.label, record.rename_count)

    label, replaced = get_label(last), parse(last.replaces, last.rename_count)
    if label == replaced:  # a confirmation settles any conflict
        return False
    by_annotator = {record.annotator: get_label(record) for record in ranked if record.annotator}
    if last.annotator and len(set(by_annotator.values())) > 1:
        return True
    is_observed = last.action and not last.source and previous.source
    is_simultaneous = bool(is_observed) and last.time == previous.time
    is_parallel = (
        last.reason == previous.reason == CORRECTION and last.replaces == previous.replaces
    )
    return (is_simultaneous or is_parallel) and get_label(previous) not in (label, replaced)
