"""CBSA (Cao and Pan 2022): cw2vec stroke vectors, a BiLSTM and sparse self-attention."""

from typing import TYPE_CHECKING

from absa_core.lazy import lazy_attribute

if TYPE_CHECKING:
    from cbsa.estimator import CBSA
else:
    __getattr__ = lazy_attribute("cbsa.estimator", "CBSA")

__all__ = ["CBSA"]
