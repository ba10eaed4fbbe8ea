"""A hub model's own way of cutting words into pieces."""

from typing import Any

WORD_START = "▁"  # how SentencePiece vocabularies, such as XLM-RoBERTa's, write a leading space


def compiled_tokenizer(description: str) -> Any:
    """From the text of a tokenizer.json. It neither pads nor cuts."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(description)
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()
