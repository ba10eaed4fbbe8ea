"""Every layer. Importing this registers them all, so that `keras.saving.load_model` finds them."""

from absa_core.layers import (
    AttentionPooling,
    LSTMCell,
    MeanPooling,
    Pooling,
    Probabilities,
    Recurrence,
    SplitCell,
    TextInput,
    masked_mean,
    masked_softmax,
    weighted_sum,
)
from cbsa.dense_mask import MaskedSelfAttention
from cbsa.layers import PooledSparseSelfAttention, SparseSelfAttention
from lcr_rot.layers import BilinearAttention, RotatoryAttention
from sentic.cells import RecallCell, SenticCell, SenticRecallCell
from sentic.layers import AspectAttention, AspectClassifier, ConceptPooling

__all__ = [
    "AspectAttention",
    "AspectClassifier",
    "AttentionPooling",
    "BilinearAttention",
    "ConceptPooling",
    "LSTMCell",
    "MaskedSelfAttention",
    "MeanPooling",
    "PooledSparseSelfAttention",
    "Pooling",
    "Probabilities",
    "RecallCell",
    "Recurrence",
    "RotatoryAttention",
    "SenticCell",
    "SenticRecallCell",
    "SparseSelfAttention",
    "SplitCell",
    "TextInput",
    "masked_mean",
    "masked_softmax",
    "weighted_sum",
]
