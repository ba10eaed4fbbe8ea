"""Temperature scaling (Guo et al. 2017): makes probabilities honest without changing a label."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def log_loss(scores: np.ndarray, labels: np.ndarray) -> float:
    return -float(np.take_along_axis(log_softmax(scores, axis=-1), labels[..., None], -1).mean())


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """What to divide the scores by. A prior keeps it near 1 when there are few rows."""

    def cost(log_temperature: float) -> float:
        loss = log_loss(scores / np.exp(log_temperature), labels)
        return len(labels) * loss + 2 * log_temperature**2

    return float(np.exp(minimize_scalar(cost, bounds=(-2, 3), method="bounded").x))
