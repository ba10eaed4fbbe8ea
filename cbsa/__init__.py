"""CBSA (Cao and Pan 2022): cw2vec stroke vectors, a BiLSTM and sparse self-attention."""

from cbsa.estimator import CBSA

__all__ = ["CBSA"]
