"""The target tagger on raw text."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from absa_core.errors import InputError, RowError
from absa_core.estimator import TextEstimator
from absa_core.records import Review, Span
from absa_core.settings import Settings
from absa_core.tagging.tags import WORDS_IN_A_PART, Tags, parts_of, tagged_ranges, tags_of
from absa_core.text import is_word
from absa_core.tokens import Tokens, tokens_around


@dataclass(kw_only=True, repr=False, eq=False)
class TaggerSettings(Settings):
    units: int = 100
    input_dropout: float = 0.3
    learning_rate: float = 3e-3


class TargetTagger(TaggerSettings, TextEstimator):
    """Tags the words of targets. A model trains its own, on its own vectors, in `fit_tagger`."""

    record_type = Review
    outputs_type = Tags
    outputs_: Tags
    behaviour = 1

    def fit_spans(
        self, targets: Mapping[str, Collection[Span]], on_epoch: Callable[[Self], None] | None
    ) -> Self:
        """Takes each text with all of its targets."""
        if not any(targets.values()):
            raise InputError("the tagger learns from rows of (text, target), and there are none")
        parts = [
            (part, tags_of(words, spans))
            for text, spans in targets.items()
            for part, words in parts_of(text)
        ]
        problems = self.training_problems([part for part, _ in parts])
        usable = [pair for pair, problem in zip(parts, problems, strict=True) if not problem]
        return self.fit([part for part, _ in usable], [t for _, t in usable], on_epoch=on_epoch)

    def find(self, texts: Sequence[str]) -> list[list[Span] | RowError]:
        """Each text's targets, in order, or why it cannot be read."""
        read = self._read_all(texts)
        found: list[list[Span]] = [[] for _ in read]
        parts = [
            (spans, *part)
            for spans, tokens in zip(found, read, strict=True)
            if isinstance(tokens, Tokens)
            for part in parts_of(tokens.text)
        ]
        # A part that cannot be read has NaN for all tags, of which the first is "none".
        tags = self.predict_with_status([part for _, part, _ in parts])[0].argmax(-1)
        for (spans, _, words), row in zip(parts, tags, strict=True):
            spans += [(words[a][0], words[b][1]) for a, b in tagged_ranges(row[: len(words)])]
        return [
            r if isinstance(r, RowError) else [(a, b) for a, b in spans if is_word(r.text[a:b])]
            for r, spans in zip(read, found, strict=True)
        ]

    def _tokens(self, record: Review) -> Tokens:
        return tokens_around(record.text, (), WORDS_IN_A_PART)

    def _network(self) -> type:
        from absa_core.tagging.model import TaggerModel

        return TaggerModel
