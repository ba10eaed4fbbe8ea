"""When two targets name the same thing, and which shorter phrase a long one is a case of."""

from collections.abc import Iterator
from functools import lru_cache

from absa_core.text import is_word, tokenise
from absa_core.text.function_words import FUNCTION_WORDS
from absa_core.text.plain import plain

type Key = tuple[str, ...]

# "Sound quality" is about the sound, but "phone case" is about the case.
_PROPERTIES = (
    "amount area choice cost design experience level life option performance process quality "
    "selection size speed style system time type 质量 效果 速度 时间 能力 水平 性能 方面 设计 "
    "态度 人员"
)


@lru_cache(maxsize=1 << 16)
def key_of(target: str) -> Key:
    """Its words in their dictionary forms, without those that name nothing.

    >>> key_of("The Blades"), key_of("quality of the sound")
    (('blade',), ('sound', 'quality'))
    """
    words = [word for word in tokenise(plain(target).text) if is_word(word)]
    if "of" in words:
        words = words[words.index("of") :] + words[: words.index("of")]
    return tuple(map(_lemma, [word for word in words if word not in FUNCTION_WORDS] or words))


def _lemma(word: str) -> str:
    if not word.isascii():
        return word
    import simplemma

    return simplemma.lemmatize(word, lang="en").lower()


def widening(key: Key) -> Iterator[Key]:
    """The key, and then those of what it is a case of, from the nearest.

    >>> [" ".join(key) for key in widening(("big", "battery", "life"))]
    ['big battery life', 'battery life', 'big battery', 'battery', 'life']
    """
    endings = [key[start:] for start in range(len(key))]
    yield from endings[:-1]
    if key[1:] and key[-1] in _PROPERTIES.split():
        yield from (ending[:-1] for ending in endings[:-1])
    yield from endings[-1:]


def spellings(term: str) -> set[str]:
    """The term, with its plural or singular.

    >>> spellings("battery") >= {"batteries"}, spellings("steak knives") >= {"steak knife"}
    (True, True)
    """
    start, space, last = term.lower().rpartition(" ")
    if not (last.isascii() and last.isalpha()):
        return {term}
    forms = {last + "s", last + "es", last[:-1] + "ies", last.rstrip("e")[:-1] + "ves"}
    forms = {form for form in forms if _lemma(form) == last} or {last + "s"}
    if last.endswith("s"):
        forms.add(_lemma(last) if _lemma(last) != last else last[:-1] * (last[-2:] != "ss") or last)
    return {term, *(start + space + form for form in forms)}
