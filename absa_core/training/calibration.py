"""Temperature scaling (Guo et al. 2017): makes probabilities honest without changing a label."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from absa_core.tasks.base import UNKNOWN


def log_loss(scores: np.ndarray, labels: np.ndarray) -> float:
    """The mean over the labels that the model knows."""
    known = labels != UNKNOWN
    logs = log_softmax(scores[known], axis=-1)[np.arange(known.sum()), labels[known]]
    return -float(logs.sum()) / max(len(logs), 1)


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """What to divide the scores by. A prior keeps it near 1 when there are few rows."""
    rows = (labels != UNKNOWN).reshape(len(labels), -1).any(axis=1).sum()

    def cost(log_temperature: float) -> float:
        return rows * log_loss(scores / np.exp(log_temperature), labels) + 2 * log_temperature**2

    return float(np.exp(minimize_scalar(cost, bounds=(-2, 3), method="bounded").x))
