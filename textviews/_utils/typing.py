"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Bools = NDArray[np.bool_]
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Matrix = Any  # a numpy array or a scipy sparse matrix, one row per document
