"""Sentic LSTM (Ma, Peng and Cambria 2018): a target's aspects and their sentiment."""

from sentic.estimator import SenticLSTM

__all__ = ["SenticLSTM"]
