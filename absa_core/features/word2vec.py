"""Skip-gram vectors, trained by gensim."""

from collections.abc import Sequence

from absa_core.features.base import WordTable, standardised


def train_word2vec(
    sentences: Sequence[Sequence[str]],
    size: int = 300,
    epochs: int | None = None,
    min_count: int = 1,
) -> WordTable:
    from gensim.models import Word2Vec

    # A few passes over a small text leave all its words with nearly the same vector.
    epochs = epochs or min(max(2_000_000 // sum(map(len, sentences)), 10), 200)
    # More than one worker would make the vectors differ from run to run.
    model = Word2Vec(
        sentences, vector_size=size, sg=1, epochs=epochs, min_count=min_count, workers=1, seed=0
    )
    vectors = model.wv.vectors
    return WordTable(model.wv.index_to_key, standardised(vectors - vectors.mean(axis=0)))
