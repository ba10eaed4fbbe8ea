"""The papers' neural baselines: each is a paper's estimator with another Keras model inside."""

from collections.abc import Mapping
from typing import Any

from cbsa import CBSA
from lcr_rot import LCRRot


def _network(name: str) -> Any:
    def build_model(self: Any, features: Mapping[str, int], classes: int) -> Any:
        from experiments.baselines import networks  # Keras takes seconds to import

        return getattr(networks, name)(features, classes, self.settings.network)

    return build_model


class CNN(CBSA):
    build_model = _network("cnn")


class LSTM(CBSA):
    build_model = _network("lstm")


class BiLSTM(CBSA):
    build_model = _network("bilstm")


class TDLSTM(LCRRot):
    build_model = _network("td_lstm")


class ATAELSTM(LCRRot):
    build_model = _network("atae_lstm")


class IAN(LCRRot):
    build_model = _network("ian")
