"""An encoder's input embeddings as static vectors. Word pieces spell any word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from absa_core.errors import InputError
from absa_core.features.base import WordVectors, load_array, mean_of_rows, standardised
from absa_core.features.tokenizer import WORD_START, compiled_tokenizer

_WHOLE_WORDS = {"n't": "not"}  # its pieces, "n", "'" and "t", say nothing


class TokenTable(WordVectors):
    """A word's vector is the mean of its pieces' rows."""

    def __init__(self, tokenizer_json: str, table: np.ndarray) -> None:
        self.tokenizer_json, self.table = tokenizer_json, table
        self.tokenizer = compiled_tokenizer(tokenizer_json)

    def __reduce__(self) -> tuple:
        return type(self), (self.tokenizer_json, self.table)

    @classmethod
    def of_encoder(cls, tokenizer: Path, weights: Path) -> Self:
        import ml_dtypes  # noqa: F401  # teaches NumPy bfloat16
        from safetensors import safe_open

        with safe_open(weights, "np") as file:
            names = [name for name in list(file.keys()) if name.endswith("word_embeddings.weight")]
            if not names:
                raise InputError(f"{weights}: no word_embeddings table; use a BERT-like encoder")
            table = file.get_tensor(names[0]).astype(np.float32)
        # All rows share a large common part, which tells words apart no better.
        made = cls(tokenizer.read_text("utf-8"), (table - table.mean(axis=0)).astype(np.float16))
        if (space := made.tokenizer.token_to_id(WORD_START)) is not None:
            made.table[space] = 0  # it stands before most Chinese words, and is no part of them
        return made

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        spaced = (f" {_WHOLE_WORDS.get(word, word)}" for word in words)  # RoBERTa marks word starts
        pieces = [self.tokenizer.encode(word, add_special_tokens=False).ids for word in spaced]
        return standardised(mean_of_rows(self.table, pieces))

    def save(self, folder: Path) -> None:
        (folder / "tokenizer.json").write_text(self.tokenizer_json, encoding="utf-8")
        np.save(folder / "table.npy", self.table)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((folder / "tokenizer.json").read_text("utf-8"), load_array(folder / "table.npy"))
