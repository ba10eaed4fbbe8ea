"""From a record to its tokens, or to the reason why it has none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from absa_core.errors import RowError
from absa_core.tasks.records import Record, TargetedReview, is_whole, parse_rows
from absa_core.text import LANGUAGES, is_word, language_of, main_language
from absa_core.text.parts import part_with
from absa_core.text.plain import plain
from absa_core.text.sentences import are_single_sentences
from absa_core.text.tokens import Tokens, tokens_around


@dataclass(frozen=True)
class Reading:
    """
    Attributes:
        clean: gives a text's words, for a model that does not read them all.
        needs_target: whether every training row had a target.
        by_sentence: whether the training texts were single sentences. Such a model is misled by
            more, so it is given only its target's.
        in_parts: whether a target is read in the same stretch of its review as the tagger reads,
            so that one pass of an encoder serves both.
        whole_reviews: whether the training rows also taught the sentiment of whole reviews, for
            those in which a tagger finds no target.
    """

    record_type: type[Record]
    max_length: int
    clean: Callable[[str], list[str]] | None
    language: str
    needs_target: bool
    by_sentence: bool
    in_parts: bool = False
    whole_reviews: bool = False

    @classmethod
    def learn(
        cls,
        records: Sequence[Record | RowError],
        record_type: type[Record],
        max_length: int = 100,
        clean: Callable[[str], list[str]] | None = None,
    ) -> Self:
        usable = [record for record in records if not isinstance(record, RowError) and record.text]
        texts = list(dict.fromkeys(record.text for record in usable))
        targeted = all(record.mentions for record in usable)
        by_sentence = are_single_sentences(texts[:: max(len(texts) // 2000, 1)])
        whole = record_type is TargetedReview and 20 * sum(map(is_whole, usable)) > len(usable)
        language = main_language(texts)
        return cls(record_type, max_length, clean, language, targeted, by_sentence, False, whole)

    def read(self, X: Any) -> list[Tokens | RowError]:
        return list(map(self._tokens, parse_rows(self.record_type, X)))

    def problem(self, text: str) -> RowError | None:
        """Why no part of the text can be read."""
        if not text:
            return RowError("empty text")
        language = language_of(text, self.language)
        if language is None:
            return RowError("no words in the text")
        if language != self.language:
            return RowError(f"wrong language: this model reads {LANGUAGES[self.language]}")
        return None

    def _tokens(self, record: Record | RowError) -> Tokens | RowError:
        if isinstance(record, RowError):
            return record
        if problem := self.problem(record.text):
            return problem
        if self.needs_target and not record.mentions:
            return RowError("no target")
        try:
            tokens = self._words(record)
        except RowError as error:
            return error.with_traceback(None)
        tokens.damaged = "\ufffd" in record.text
        return tokens if any(map(is_word, tokens.words)) else RowError("no words in the text")

    def _words(self, record: Record) -> Tokens:
        text, limit = record.text, self.max_length
        if self.clean:
            return Tokens(self.clean(plain(text).text)).cut(limit)
        if self.in_parts and (part := part_with(text, record.mentions[0], self.by_sentence)):
            return part.cut(limit)
        return tokens_around(text, record.mentions, limit, self.by_sentence)


def status_of(read: Tokens | RowError) -> str:
    """It starts with "ok" if the row can be scored."""
    if isinstance(read, RowError):
        return str(read)
    notes = [f"cut to {len(read.words)} of {read.total} words"] * bool(read.total)
    notes += ["damaged character in the text"] * read.damaged
    return f"ok: {'; '.join(notes)}" if notes else "ok"
