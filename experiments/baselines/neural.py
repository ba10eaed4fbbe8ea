"""The papers' neural baselines: each is a model's estimator with another network inside."""

import numpy as np

from absa_core.batching import Batch
from absa_core.estimator import TextEstimator
from absa_core.tokens import Tokens
from cbsa import CBSA
from lcr_rot import LCRRot


class _Baseline(TextEstimator):
    def _network(self) -> type:
        from experiments.baselines import networks

        return getattr(networks, type(self).__name__)

    def _views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {}


class CNN(_Baseline, CBSA):
    pass


class LSTM(_Baseline, CBSA):
    pass


class BiLSTM(_Baseline, CBSA):
    pass


class TDLSTM(_Baseline, LCRRot):
    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        start, end, length = batch.bounds()
        return batch.part(0 * start, end).inputs("left_") | batch.part(start, length).inputs(
            "right_"
        )


class IAN(_Baseline, LCRRot):
    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        start, end, _ = batch.bounds()
        return batch.inputs() | batch.part(start, end).inputs("target_")


class ATAELSTM(_Baseline, LCRRot):
    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        return batch.inputs() | {"target": batch.target}
