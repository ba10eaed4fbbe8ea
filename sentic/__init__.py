"""Sentic LSTM (Ma, Peng and Cambria 2018): a target's aspects, with commonsense concepts."""

from typing import TYPE_CHECKING

from absa_core.lazy import lazy_names

if TYPE_CHECKING:
    from sentic.estimator import SenticLSTM as SenticLSTM

__getattr__, __all__ = lazy_names(
    {
        "sentic.estimator": ["SenticLSTM"],
        "sentic.model": ["sentic_model"],
        "sentic.cells": ["SenticCell", "RecallCell", "SenticRecallCell"],
        "sentic.layers": ["AspectAttention", "AspectClassifier", "ConceptPooling"],
        "absa_core.layers": ["AttentionPooling"],
    }
)
