"""Lay out rows as a review sheet."""

from typing import Any

import numpy as np
import pandas as pd

from textviews._utils.typing import Ints
from textviews.settings import NONE
from textviews.tables.answers.check import format_checks
from textviews.tables.answers.corpus import Corpus
from textviews.tables.columns import GUESS_CHECK
from textviews.tables.labels import label_text, tags_to_type, typed_cells


def make_sheet(
    corpus: Corpus, rows: Ints, reasons: Any, results: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return a sheet, indexed by the rows' positions. A row without a prediction has no guess."""

    def format_guess(label: Any) -> str | None:
        if pd.api.types.is_list_like(label):
            return tags_to_type(list(label) or [NONE], corpus.settings.tag_separator)
        return label_text(label) or None

    selected = None if results is None else results.iloc[rows]
    sheet = pd.DataFrame(
        {
            "id": [corpus.ids[row] for row in rows],
            "text": [corpus.texts[row] for row in rows],
            "guess": None
            if selected is None
            else list(map(format_guess, selected["predicted_label"])),
            "confidence": np.nan if selected is None else selected["confidence"].to_numpy(float),
            "reason": reasons,
        },
        index=rows,
    )
    fields = sheet["reason"], sheet["confidence"], sheet["guess"], typed_cells(sheet, None)
    checks = format_checks(*fields, sheet["text"].tolist(), sheet.drop(columns="guess"))
    return sheet.assign(**{GUESS_CHECK: checks}, label=None)
