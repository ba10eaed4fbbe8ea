"""CBSA (Cao and Pan 2022): cw2vec stroke vectors, a BiLSTM and sparse self-attention."""

from typing import TYPE_CHECKING

from absa_core.lazy import lazy_names

if TYPE_CHECKING:
    from cbsa.estimator import CBSA as CBSA

__getattr__, __all__ = lazy_names(
    {
        "cbsa.estimator": ["CBSA"],
        "cbsa.model": ["cbsa_model"],
        "cbsa.dense_mask": ["MaskedSelfAttention"],
        "cbsa.layers": ["SparseSelfAttention", "PooledSparseSelfAttention"],
    }
)
