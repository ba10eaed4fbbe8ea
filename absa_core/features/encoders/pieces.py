"""From our words to an encoder's word pieces, in windows that it can read."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from absa_core.errors import InputError
from absa_core.features.tokenizer import WORD_START, compiled_tokenizer
from absa_core.text import is_word
from absa_core.text.language import script_of
from absa_core.text.tokens import Tokens

# A sentence about the target follows the text. The encoder was trained to fill in blanks, so its
# state at the blank says how the target is spoken of. Each pair goes before and after the blank.
PROMPTS = {"en": (" I felt the {} was", "."), "zh": ("我觉得{}很", "。")}
PIECES_IN_A_WORD, PIECES_IN_A_TARGET = 24, 32  # more are cut
LONGEST_WINDOW = 512
# SentencePiece puts a space before all that it is given, but a word may touch the last.
_NO_SPACE = {
    "pre_tokenizer": {"type": "Metaspace", "replacement": WORD_START, "prepend_scheme": "never"}
}


class Passage(NamedTuple):
    """All that a row's features depend on. Rows with equal passages share them."""

    words: str  # as written, one a line
    prompt: str  # before the blank, or empty
    ending: str  # after the blank
    anchor: int  # the target's first word: the blank is read in that word's window

    @classmethod
    def of(cls, tokens: Tokens, with_prompt: bool) -> Passage:
        words = tokens.as_written()
        for index, word in enumerate(words):
            if index and word.lower() == "n't":  # encoders know "don" and "'t", not "do" and "n't"
                words[index - 1 : index + 1] = words[index - 1] + word[0], word[1:]
        if not with_prompt or len(tokens.target) in (0, len(words)):
            return cls("\n".join(words), "", "", 0)
        first = tokens.target[0]
        mention = (words[p] for step, p in enumerate(tokens.target) if p == first + step)
        before, after = PROMPTS["zh" if script_of(tokens.text, "zh") == "zh" else "en"]
        prompt = after * is_word(words[-1]) + before.format("".join(mention).strip())
        return cls("\n".join(words), prompt, after, first)


class Window(NamedTuple):
    ids: list[int]
    places: np.ndarray  # the places in `ids` whose states are kept
    owners: np.ndarray  # the word that each belongs to; the blank counts as one more word


class Splitter:
    """Each word is split into pieces by itself, so no piece straddles a word's or target's edge."""

    def __init__(self, tokenizer_file: Path, longest: int, space_before_all: bool = False) -> None:
        try:
            description = tokenizer_file.read_text("utf-8")
            spaced = joined = compiled_tokenizer(description)
            if not space_before_all and '"Metaspace"' in description:
                joined = compiled_tokenizer(json.dumps(json.loads(description) | _NO_SPACE))
            self.start, self.end = spaced.encode("").ids
            blanks = map(spaced.token_to_id, ("<mask>", "[MASK]"))
            self.blank = next(number for number in blanks if number is not None)
        except Exception:  # the library raises plain Exceptions
            raise InputError(f"{tokenizer_file} is not a masked encoder's tokenizer") from None

        @lru_cache(1 << 17)
        def pieces(text: str) -> list[int]:
            tokenizer = spaced if text.startswith(" ") else joined
            return tokenizer.encode(text, add_special_tokens=False).ids

        self.pieces = pieces
        self.longest = longest

    def windows(self, passage: Passage) -> list[Window]:
        words = [self.pieces(word)[:PIECES_IN_A_WORD] for word in passage.words.split("\n")]
        ids = list(chain.from_iterable(words))
        owners = np.repeat(np.arange(len(words)), list(map(len, words)))
        prompt = self.pieces(passage.prompt)[:PIECES_IN_A_TARGET]
        tail = [*prompt, self.blank, *self.pieces(passage.ending)] if prompt else []
        anchor = min(int(np.searchsorted(owners, passage.anchor)), len(ids) - 1)

        windows = []
        for read, kept in overlapping(len(ids), self.longest - len(tail) - 2):
            places, whose = 1 + np.array(kept, int) - read.start, owners[kept.start : kept.stop]
            if prompt and anchor in kept:
                places = np.append(places, 1 + len(read) + len(prompt))
                whose = np.append(whose, len(words))
            text = ids[read.start : read.stop]
            windows.append(Window([self.start, *text, *tail, self.end], places, whose))
        return windows


def overlapping(length: int, size: int) -> Sequence[tuple[range, range]]:
    """The pieces that each window reads, and those that it keeps, which have context around them.

    >>> overlapping(20, 16)
    [(range(0, 14), range(0, 12)), (range(10, 20), range(12, 20))]
    """
    if length <= size:
        return [(range(length), range(length))]
    margin = size // 8
    step = size - 2 * margin
    kept = [range(start, min(start + step, length)) for start in range(0, length, step)]
    return [(range(max(k.start - margin, 0), min(k.stop + margin, length)), k) for k in kept]
