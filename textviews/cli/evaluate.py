"""``textviews evaluate``."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from textviews.cli import arguments
from textviews.cli.output import tell
from textviews.settings import DEFAULT_DRAWS, METHODS

if TYPE_CHECKING:
    import pandas as pd

CLASSES_SHOWN = 20


def register(commands: Any) -> None:
    summary = "hide known labels, and compare methods"
    parser = arguments.add_command(commands, "evaluate", summary, run)
    arguments.add_input(parser)
    add = parser.add_argument_group("comparison").add_argument
    add("--n-labels", metavar="N", type=int, help="labels to show (default: ten a class)")
    add("--draws", metavar="N", type=int, default=DEFAULT_DRAWS, help="default: %(default)s")
    add(
        "--methods",
        metavar="M",
        nargs="+",
        help=f"any of {', '.join(METHODS)}, 'VIEW alone' and scikit-learn (default: all)",
    )
    arguments.add_min_confidence(add, "coverage counts predictions from this up")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("-o", "--output", metavar="OUT", help="also write the figures as a table")
    arguments.add_model(parser, method=False)


def run(flags: Namespace) -> None:
    settings = arguments.settings(flags)
    from textviews.workflow.destinations import writing
    from textviews.workflow.evaluate import evaluate_corpus
    from textviews.workflow.inputs import read_input, with_default_log

    settings = with_default_log(flags.documents, flags.output, settings)
    with writing(flags.documents, flags.output, settings) as replacement:
        corpus = read_input(flags.documents, settings)
        tell(corpus.notes, sys.stderr)
        scores = evaluate_corpus(corpus, settings, flags.n_labels, flags.draws, flags.methods)
        if flags.output:
            tell(replacement.write([scores]), sys.stderr)
    if flags.output != "-":
        tell([scores.to_json(orient="records")] if flags.json else _tables(scores))


def _tables(scores: pd.DataFrame) -> list[str]:
    from textviews.workflow.evaluate import advise

    n_labels, first = scores.attrs["n_labels"], scores["method"].iloc[0]
    compared = scores[scores["n_labels"] == n_labels].set_index("method").drop(columns="n_labels")
    curve = scores[scores["method"] == first].set_index("n_labels")
    by_class = compared.filter(regex="^f1:")
    overall = compared.columns.difference(by_class.columns, sort=False)
    by_class = by_class.rename(columns=lambda name: name.removeprefix("f1:")).T
    weakest = by_class.sort_values(first, kind="stable").head(CLASSES_SHOWN)
    return [
        f"With {n_labels:,} labels shown, in percent of the hidden ones:",
        *_percentages(compared[overall]),
        "",
        "F1 by class, weakest first:",
        *_percentages(weakest),
        "",
        f"Learning curve of {first}, by labels shown:",
        *_percentages(curve[overall]),
        "",
        advise(scores),
    ]


def _percentages(table: pd.DataFrame) -> list[str]:
    plain = (100 * table).rename_axis(index=None, columns=None)
    return plain.to_string(float_format="{:.1f}".format, na_rep="-").split("\n")
