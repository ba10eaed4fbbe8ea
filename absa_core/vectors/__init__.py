"""Static word vectors: from a hub encoder's token table, from a file, or trained here."""

from absa_core.vectors.base import Source, WordTable, WordVectors, standardised
from absa_core.vectors.joined import joined_source
from absa_core.vectors.sources import file_source, vector_source, word2vec_source
from absa_core.vectors.token_table import TokenTable

__all__ = [
    "Source",
    "TokenTable",
    "WordTable",
    "WordVectors",
    "file_source",
    "joined_source",
    "standardised",
    "vector_source",
    "word2vec_source",
]
