"""Turns reviews into the inputs of an exported model.onnx."""

from pathlib import Path
from typing import Any

from absa_core.serving.runtime import Arrays
from absa_core.serving.standalone import standalone_inputs
from absa_lab.models import load


class Feed:
    """Takes the folder that `absa-lab export` wrote.

    Attributes:
        model: the whole estimator, with `predict` and the rest.
        labels: along the last axis of the probabilities.
        aspects: for Sentic LSTM, along the axis before; otherwise None.
    """

    def __init__(self, folder: str | Path) -> None:
        self.model = load(Path(folder, "model"))
        self.labels = self.model.classes_.tolist()
        self.aspects = getattr(self.model, "aspects_", None)

    def inputs(self, rows: Any) -> Arrays:
        """For rows such as `predict` takes. An unreadable row raises a ValueError."""
        return standalone_inputs(self.model.predictor_, rows)
