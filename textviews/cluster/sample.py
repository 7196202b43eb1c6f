"""Have the workers find the rows that one machine would learn from.

Those are the texts with the smallest digests, and every row that a human labelled. The workers
first survey the digests and the ids, and then send only these rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from textviews._utils.parallel import slices
from textviews._utils.typing import Ints
from textviews.cluster.connection import gather
from textviews.cluster.partitions import Partition
from textviews.tables import Corpus, LabelFile, may_hold_answers
from textviews.tables.cells import as_stripped
from textviews.tables.corpus import assemble
from textviews.tables.table import Table
from textviews.views.store import features as store
from textviews.views.text.distinct import digest
from textviews.workflow.models import documents_of

if TYPE_CHECKING:
    from distributed import Client

# How many surveys one task merges, and among how many tasks the ids are shared out. More means
# smaller tasks for the ids, but more of them for the scheduler.
FAN = 16
# One repeated id is enough to refuse a corpus. The others allow for ids that only hash alike.
REPEATS_KEPT = 8

_PLACE = np.dtype([("digest", "S16"), ("partition", np.int32), ("row", np.int64)])


@dataclass(frozen=True)
class Sample:
    """The rows to learn from, in the corpus's order, and the partition that each came from."""

    corpus: Corpus
    partitions: Ints


class Survey(NamedTuple):
    places: np.ndarray  # where the smallest digests first occur
    id_hashes: np.ndarray


def collect_sample(
    client: Client, header: Table, partitions: list[Partition], files: list[LabelFile]
) -> Sample:
    """Return the sample, with labels joined and checked as they are on one machine."""
    settings, size = partitions[0].settings, store.SAMPLE_SIZE
    # A wrong column name is refused here, before any reading.
    empty = assemble([header], settings, [replace(file, records=[]) for file in files])

    surveys = client.map(_survey, partitions, range(len(partitions)), size=size)
    places = client.map(getattr, surveys, ["places"] * len(surveys))
    while len(places) > 1:
        places = [client.submit(_smallest, places[part], size) for part in slices(len(places), FAN)]
    shares = range(min(FAN, len(partitions)) if empty.id_column is not None else 0)
    repeats = [
        client.submit(_repeats, client.map(_share, surveys, k=k, n=len(shares))) for k in shares
    ]
    gather(client.map(len, surveys), "Sampling")
    chosen, *repeated = client.gather([*places, *repeats])

    # Rows that repeat an id come too, so that the reader refuses them in its own words.
    hashes = [*repeated, *(_hashed(file.keys) for file in files)]
    wanted = client.submit(np.concatenate, [_hashed([]), *hashes])
    rows = [chosen["row"][chosen["partition"] == number] for number in range(len(partitions))]
    fetches = client.map(_fetch, partitions, rows, keys=wanted)
    tables = gather(fetches, "Collecting labels")
    origins = np.repeat(np.arange(len(tables)), [len(table.frame) for table in tables])
    return Sample(assemble([header, *tables], settings, files), origins)


def _survey(partition: Partition, number: int, size: int) -> Survey:
    smallest, hashes = np.empty(0, _PLACE), []
    for corpus in map(partition.unlabeled, partition.tables()):
        places = np.empty(len(corpus.texts), _PLACE)
        places["digest"], places["row"] = digest(documents_of(corpus)), corpus.frame.index
        places["partition"] = number
        smallest = _smallest([smallest, places], size)
        if corpus.id_column is not None:
            ids = as_stripped(corpus.frame[corpus.id_column])
            hashes.append(_hashed(ids[ids != ""].tolist()))
    return Survey(smallest, np.concatenate([_hashed([]), *hashes]))


def _smallest(parts: list[np.ndarray], size: int) -> np.ndarray:
    places = np.concatenate(parts)
    return places[np.unique(places["digest"], return_index=True)[1][:size]]


def _hashed(ids: list[str]) -> np.ndarray:
    return pd.util.hash_array(np.array(ids, object), categorize=False)


def _share(survey: Survey, k: int, n: int) -> np.ndarray:
    return survey.id_hashes[survey.id_hashes % n == k]


def _repeats(parts: list[np.ndarray]) -> np.ndarray:
    hashes, counts = np.unique(np.concatenate(parts), return_counts=True)
    return hashes[counts > 1][:REPEATS_KEPT]


def _fetch(partition: Partition, rows: Ints, keys: np.ndarray) -> Table:
    """Return ``rows`` and whatever may have an answer, with our columns if it is our output."""
    frames = []
    for table in partition.tables():
        wanted = table.frame.index.isin(rows) | may_hold_answers(table.frame, partition.settings)
        if len(keys):
            corpus = partition.unlabeled(table)
            wanted |= np.isin(_hashed(corpus.ids), keys) | np.isin(_hashed(corpus.digests), keys)
            if legacy := corpus.documents.legacy_digests:
                digests = np.array(list(legacy.values()))[np.isin(_hashed(list(legacy)), keys)]
                wanted |= np.isin(corpus.digests, digests)
        frames.append(table.frame[wanted])
    return Table(str(partition.path), pd.concat(frames))
