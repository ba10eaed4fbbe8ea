"""From a review as it was typed to the words that a model reads."""

from absa_core.text.copies import han_key, text_key
from absa_core.text.language import LANGUAGES, language_of, main_language
from absa_core.text.words import HAN, Span, fold, is_word, tokenise

__all__ = [
    "HAN",
    "LANGUAGES",
    "Span",
    "fold",
    "han_key",
    "is_word",
    "language_of",
    "main_language",
    "text_key",
    "tokenise",
]
