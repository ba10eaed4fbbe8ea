"""The papers' neural baselines: each is a paper's estimator with another Keras model inside."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from cbsa import CBSA
from lcr_rot import LCRRot


def _network(name: str, module: str = "networks") -> Any:
    def build_model(self: Any, features: Mapping[str, int], classes: int) -> Any:
        build = resolve_name(f"{__package__}.{module}:{name}")  # Keras takes seconds to import
        return build(features, classes, self.settings.network)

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


class AuthorsLCRRot(LCRRot):
    build_model = _network("authors_lcr_rot", "authors")
