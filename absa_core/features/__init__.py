"""From words to numbers: static vectors, an encoder's, and the batches that a model is fed."""

from absa_core.features.base import Feature, Source, WordTable, WordVectors, standardised
from absa_core.features.sources import vector_source
from absa_core.features.stroke_vectors import StrokeVectors
from absa_core.features.token_table import TokenTable

__all__ = [
    "Feature",
    "Source",
    "StrokeVectors",
    "TokenTable",
    "WordTable",
    "WordVectors",
    "standardised",
    "vector_source",
]
