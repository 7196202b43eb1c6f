"""Score `label`, with its defaults, on corpora as they really are.

    python benchmarks/situations.py CORPORA [--situations open other] [--first-seed 100]

closed    Every class has labels.
biased    Likewise, with eight examples a class that are typical, found by a keyword, or short.
open      A half, and then a quarter, of the classes have none. Their rows should stay blank.
other     Half of the classes are lumped into one catch-all, which has ten labels.
rare      One class is 2% of the corpus and has 10 labels; a catch-all for the rest has 30.
discover  Half of the classes have labels. How many others do three sheets of 20 turn up?

Figures are in percent, for the rows whose label was hidden. The estimate is judged on those that
were given a class.
"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import protocol
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score

import textviews

TOPICAL = ["20ng", "ag_news", "banking77", "bbc", "hwu64", "stackoverflow"]
BLANK, CATCH_ALL = -1, 999
N_CHOSEN = 8
SHEETS, SHEET_SIZE = 3, 20

Figures = Iterator[dict[str, float]]


@dataclass(frozen=True)
class Trial:
    texts: np.ndarray
    classes: np.ndarray
    seed: int
    options: dict[str, Any]

    def table(self, truth: np.ndarray, shown: np.ndarray) -> pd.DataFrame:
        labels = np.where(shown, np.char.mod("%03d", truth), None)
        return pd.DataFrame({"text": self.texts, "label": labels})

    def shown(self, draw: str = "per-class") -> np.ndarray:
        return protocol.draw_labels(self.classes, draw, self.seed) >= 0

    def in_labeled_classes(self, share: float) -> np.ndarray:
        order = np.random.default_rng(self.seed).permutation(self.classes.max() + 1)
        return np.isin(self.classes, order[: max(round(share * len(order)), 2)])

    def run(
        self, truth: np.ndarray, shown: np.ndarray, **options: Any
    ) -> tuple[np.ndarray, dict[str, float]]:
        """Return the hidden rows' predicted classes, and the figures."""
        other_class = str(CATCH_ALL) if CATCH_ALL in truth else None
        table = self.table(truth, shown)
        result = textviews.label(table, other_class=other_class, **self.options, **options)
        estimate, rows = result.attrs["estimate"], result[~shown]
        predicted = pd.to_numeric(rows["predicted_label"]).fillna(BLANK).to_numpy(int)
        right, given = predicted == truth[~shown], predicted != BLANK
        accepted, confidence = ~rows["needs_review"].to_numpy(bool), rows["confidence"].to_numpy()
        figures = {
            "accuracy": right.mean(),
            "accepted": accepted.mean(),
            "accepted right": right[accepted].mean() if accepted.any() else np.nan,
            "ECE": protocol.calibration_error(confidence[given], right[given]),
            "estimated": estimate is not None,
        }
        if estimate is not None:
            figures["estimate off"] = abs(estimate["accuracy"] - right[given].mean())
            figures["held"] = estimate["low"] <= right[given].mean() <= estimate["high"]
            figures["width"] = estimate["high"] - estimate["low"]
        return predicted, figures


def closed(trial: Trial) -> Figures:
    for draw in protocol.DRAWS:
        yield trial.run(trial.classes, trial.shown(draw))[1]


def biased(trial: Trial) -> Figures:
    terms = TfidfVectorizer(sublinear_tf=True, min_df=5).fit_transform(trial.texts)
    corpus_mean = np.asarray(terms.mean(axis=0)).ravel()
    random, lengths = np.random.default_rng(trial.seed), np.array(list(map(len, trial.texts)))
    masks = np.zeros((3, len(trial.texts)), bool)
    for code in np.unique(trial.classes):
        rows = np.flatnonzero(trial.classes == code)
        direction = np.asarray(terms[rows].mean(axis=0)).ravel() - corpus_mean
        pool_size = max(len(rows) // 5, N_CHOSEN)
        pools = (
            rows[np.argsort(-(terms[rows] @ direction))[:pool_size]],
            rows[terms[rows][:, np.argsort(-direction)[:2]].getnnz(axis=1) > 0],
            rows[np.argsort(lengths[rows])[:pool_size]],
        )
        for mask, pool in zip(masks, pools, strict=True):
            mask[random.permutation(pool)[:N_CHOSEN]] = True
    for mask in masks:
        figures = trial.run(trial.classes, mask)[1]
        closed_accuracy = trial.run(trial.classes, mask, closed=True)[1]["accuracy"]
        yield figures | {"loss against closed": closed_accuracy - figures["accuracy"]}


def open_(trial: Trial) -> Figures:
    for share in (0.5, 0.75):
        labeled = trial.in_labeled_classes(share)
        yield trial.run(np.where(labeled, trial.classes, BLANK), trial.shown() & labeled)[1]


def other(trial: Trial) -> Figures:
    labeled = trial.in_labeled_classes(0.5)
    shown = trial.shown() & labeled
    shown[np.random.default_rng(trial.seed).choice(np.flatnonzero(~labeled), 10, False)] = True
    yield trial.run(np.where(labeled, trial.classes, CATCH_ALL), shown)[1]


def rare(trial: Trial) -> Figures:
    random = np.random.default_rng(trial.seed)
    wanted = random.choice(np.flatnonzero(np.bincount(trial.classes) >= 40))
    few, rest = np.flatnonzero(trial.classes == wanted), np.flatnonzero(trial.classes != wanted)
    size = min(len(few), len(rest) // 49)
    trial = replace(trial, texts=trial.texts[np.r_[few[:size], rest[: 49 * size]]])
    truth, shown = np.repeat([wanted, CATCH_ALL], [size, 49 * size]), np.zeros(50 * size, bool)
    shown[random.choice(size, 10, False)] = True
    shown[size + random.choice(49 * size, 30, False)] = True
    predicted, figures = trial.run(truth, shown)
    yield {"rare F1": f1_score(truth[~shown] == wanted, predicted == wanted), **figures}


def discover(trial: Trial) -> Figures:
    labeled = trial.in_labeled_classes(0.5)
    table = trial.table(trial.classes, trial.shown() & labeled).assign(id=range(len(labeled)))
    missing, sheets, figures = set(trial.classes[~labeled]), [], {}
    unseen = set(missing)
    for number in range(1, SHEETS + 1):
        sheet = textviews.suggest(table, n=SHEET_SIZE, labels=sheets, **trial.options)
        answers = trial.classes[sheet["id"].astype(int)]
        sheets.append(sheet.assign(label=np.char.mod("%03d", answers)))
        unseen -= set(answers)
        figures[f"found by sheet {number}"] = 1 - len(unseen) / len(missing)
    yield figures


SITUATIONS = {
    "closed": closed,
    "biased": biased,
    "open": open_,
    "other": other,
    "rare": rare,
    "discover": discover,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="a folder of Parquet files with text and label")
    parser.add_argument("--only", nargs="+", default=TOPICAL, help="corpus names")
    parser.add_argument("--situations", nargs="+", choices=SITUATIONS, default=list(SITUATIONS))
    protocol.add_trial_arguments(parser)
    arguments = parser.parse_args()
    with protocol.trials(arguments) as (seeds, options):
        for situation in arguments.situations:
            rows = {}
            for name in arguments.only:
                folder = next(arguments.corpora.rglob(f"{name}.parquet")).parent
                texts, classes = protocol.load(folder, name)
                trials = (Trial(np.array(texts, object), classes, seed, options) for seed in seeds)
                runs = [run for trial in trials for run in SITUATIONS[situation](trial)]
                rows[name] = 100 * pd.DataFrame(runs, dtype=float).mean()
            table = pd.DataFrame(rows).T.rename_axis(situation)
            table.loc["mean"] = table.mean()
            print(protocol.markdown(table), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
