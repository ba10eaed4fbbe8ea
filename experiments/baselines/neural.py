"""The papers' neural baselines: each is a model's estimator with another network inside."""

from typing import ClassVar

import numpy as np

from absa_core.batching import Batch
from absa_core.estimator import TextEstimator
from absa_core.tokens import Tokens
from cbsa import CBSA
from lcr_rot import LCRRot


class Baseline(TextEstimator):
    """Mix this into a model's estimator, and set `network` to a `Network` of your own.

    The default is the class of the same name in `experiments.baselines.networks`.
    """

    network: ClassVar[type | None] = None

    def _network(self) -> type:
        from experiments.baselines import networks

        return self.network or getattr(networks, type(self).__name__)

    def _views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {}


class CNN(Baseline, CBSA):
    pass


class LSTM(Baseline, CBSA):
    pass


class BiLSTM(Baseline, CBSA):
    pass


class TDLSTM(Baseline, LCRRot):
    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        start, end, length = batch.bounds()
        return batch.part(0 * start, end).inputs("left_") | batch.part(start, length).inputs(
            "right_"
        )


class IAN(Baseline, LCRRot):
    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        start, end, _ = batch.bounds()
        return batch.inputs() | batch.part(start, end).inputs("target_")


class ATAELSTM(Baseline, LCRRot):
    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        return batch.inputs() | {"target": batch.target}
