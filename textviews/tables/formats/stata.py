"""Read Stata data files."""

from typing import IO

import pandas as pd

from textviews.tables.table import Table, make_damage_error


def read_stata(file: IO[bytes], name: str) -> Table:
    """Read all observations. A value that has a value label is replaced by the label."""
    try:
        frame = pd.read_stata(file)
    except Exception as error:  # pandas raises many built-in types on malformed files
        raise make_damage_error(name, error) from None
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
    return Table(name, frame.set_axis(range(1, len(frame) + 1)))
