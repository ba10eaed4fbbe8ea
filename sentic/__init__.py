"""Sentic LSTM (Ma, Peng and Cambria 2018): a target's aspects and their sentiment."""

from typing import TYPE_CHECKING

from absa_core.lazy import lazy_attribute

if TYPE_CHECKING:
    from sentic.estimator import SenticLSTM
else:
    __getattr__ = lazy_attribute("sentic.estimator", "SenticLSTM")

__all__ = ["SenticLSTM"]
