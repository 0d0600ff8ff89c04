"""The array types that cross module borders.

numba compiles a kernel again for every dtype, layout or read-only flag it meets, so these are
always C-contiguous and writable, though nobody writes to an array that they were handed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Bools = NDArray[np.bool_]
# Indices of any width, which no kernel takes.
Codes = NDArray[np.integer[Any]]
Singles = NDArray[np.float32]
