"""Select the rows that each tab labels next, so that no two tabs get the same ones."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from textviews._utils.typing import Ints
from textviews.review.snapshot import AnnotationSnapshot
from textviews.review.trainer import BackgroundTrainer

# A tab releases its rows when it is closed. This timeout covers one that crashed or is idle.
RESERVATION_TIMEOUT_SECONDS = 30 * 60


class Reservation(NamedTuple):
    """The rows that a tab displays or has prefetched, each with the reason for its selection."""

    reasons: dict[int, str]
    expiry_time: float


class DocumentScheduler:
    """Hands out unlabelled rows, and reserves them for the tab that asked."""

    def __init__(self, trainer: BackgroundTrainer, shuffled_rows: Ints) -> None:
        self._trainer, self._shuffled_rows = trainer, shuffled_rows
        self._reservations: dict[str, Reservation] = {}
        self._lock = threading.Lock()

    def reserve_rows(
        self,
        snapshot: AnnotationSnapshot,
        tab_id: str,
        count: int,
        held_rows: Sequence[int],
        excluded_rows: Iterable[int],
        *,
        is_audit: bool,
    ) -> dict[int, str]:
        """Return up to ``count`` rows with their reasons, and replace the tab's reservation.

        ``held_rows`` stay reserved, and neither they nor ``excluded_rows`` are returned. A row
        that another tab has reserved is returned only if there is no other.
        """
        with self._lock:
            now = time.monotonic()
            self._reservations = {
                other_id: reservation
                for other_id, reservation in self._reservations.items()
                if reservation.expiry_time > now
            }
            previous = self._reservations.pop(tab_id, Reservation({}, now)).reasons
            reserved = {row for other in self._reservations.values() for row in other.reasons}
            if is_audit:
                candidates: Iterable[tuple[int, str]] = (
                    (row, "audit") for row in snapshot.pending_audit_rows
                )
            else:
                # A tab that comes back from another page continues with the document that it left.
                candidates = self._iterate_candidates(snapshot, {} if held_rows else previous)
            selected = _select_rows(candidates, count, {*held_rows, *excluded_rows}, reserved)
            held = {row: previous.get(row, "search") for row in held_rows}
            expiry_time = now + RESERVATION_TIMEOUT_SECONDS
            self._reservations[tab_id] = Reservation(held | selected, expiry_time)
        return selected

    def release_rows(self, tab_id: str) -> None:
        with self._lock:
            self._reservations.pop(tab_id, None)

    def skip_row(self, row: int) -> None:
        with self._lock:
            self._trainer.skipped_rows |= {row}

    def _iterate_candidates(
        self, snapshot: AnnotationSnapshot, resumed: dict[int, str]
    ) -> Iterator[tuple[int, str]]:
        """Yield the ``resumed`` rows, the model's suggestions, random rows and skipped rows."""
        is_available = snapshot.get_available_mask()
        skipped_rows = [row for row in self._trainer.skipped_rows if is_available[row]]
        is_available[skipped_rows] = False
        for row, reason in chain(resumed.items(), self._trainer.suggestions.items()):
            if is_available[row]:
                yield row, reason
        for row in map(int, self._shuffled_rows):
            if is_available[row] and snapshot.corpus.texts[row]:
                yield row, "random"
        for row in skipped_rows:
            yield row, "search"


def _select_rows(
    candidates: Iterable[tuple[int, str]], count: int, excluded: set[int], reserved: set[int]
) -> dict[int, str]:
    selected: dict[int, str] = {}
    contested: dict[int, str] = {}
    for row, reason in candidates:
        if row not in excluded:
            (contested if row in reserved else selected).setdefault(row, reason)
        if len(selected) == count:
            break
    # The other tab works through its rows from the first, so this one takes the last.
    return selected or dict(list(contested.items())[-1:])
