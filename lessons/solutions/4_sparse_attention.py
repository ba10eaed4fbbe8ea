"""A solution to the exercise of lesson 4. Paste it over the exercise's cell, and run the check."""

import numpy as np


def strided_groups(n: int, k: int) -> np.ndarray:
    # In rows of k positions, each column holds the positions with one remainder.
    return np.arange(n).reshape(n // k, k).T
