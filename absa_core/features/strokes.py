"""A word's strokes, and their n-grams."""

from functools import cache

from absa_core.storage.files import shipped

SHORTEST, LONGEST = 3, 12
_LONGEST_WORD = 40  # characters; only a run of letters or digits is longer
_NO_DIGITS = str.maketrans("123456789", "000000000")


@cache
def _stroke_table() -> dict[int, str]:
    lines = shipped("strokes.txt").read_text("utf-8").splitlines()
    return {ord(line[0]): line[1:] for line in lines if not line.startswith("#")}


def strokes(word: str) -> str:
    """1 horizontal, 2 vertical, 3 left-falling, 4 right-falling or dot, 5 turning.

    A character with no strokes stands for itself, except that a digit becomes 0.

    >>> strokes("位置")
    '32414312522112251111'
    """
    return word[:_LONGEST_WORD].translate(_NO_DIGITS).translate(_stroke_table())


def ngrams(word: str) -> list[str]:
    """Every stroke n-gram for n = 3..12. A shorter word, such as 人, is its own only n-gram.

    >>> ngrams("大人")
    ['134', '343', '434', '1343', '3434', '13434']
    """
    s = strokes(word)
    lengths = range(SHORTEST, min(LONGEST, len(s)) + 1)
    return [s[i : i + n] for n in lengths for i in range(len(s) - n + 1)] or [s]
