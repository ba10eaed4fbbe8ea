"""The settings that every model has."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import Any, ClassVar, Self

from absa_core.errors import InputError

TABLES = ("vectors", "concepts")  # the settings that name a table of vectors
# The settings that only decide what the tables hold, and so count by the tables' checksums
TABLE_SETTINGS = (*TABLES, "encoder", "encoder_layers", "encoder_prompt")


@dataclass(kw_only=True, repr=False, eq=False)
class Settings:
    """
    Attributes:
        units: the size of the LSTM's state, in each direction.
        vectors: "auto", "word2vec", a hub encoder's name, a vector file or a `WordVectors`.
        encoder: a frozen encoder that reads each word in its context: "fast", "strong", a hub
            model's name or a folder. It replaces "auto" vectors; any others go beside its own, and
            "static" names those that it would replace.
        encoder_layers: the first and last layer whose states are averaged, from 1. None takes
            those from two thirds to five sixths of the way up.
        encoder_prompt: whether the encoder also fills in a blank about the target.
        max_length: how many words of a text are read.
        dropout: the rate before the classifier.
        input_dropout: the rate on the features of each distinct word in a batch.
        word_dropout: the share of words whose vector is zeroed in training.
        adversarial: in training, how far a word's vector is pushed towards a higher loss, as a
            share of its length.
        optimizer: "adam", or "sgd" with momentum 0.9 and weight decay 1e-5.
        batch_size: None picks 8 to 64, by the number of training rows.
        epochs: the most passes over the data.
        patience: stop after this many epochs without a gain on the validation data, and keep the
            best epoch. 0 trains for all the epochs and keeps the last.
        averaging: the weights kept are a moving average over about this many epochs; 0 is off.
        validation_fraction: the share of texts held out, unless `fit` is given validation data.
    """

    BEST: ClassVar[dict[str, Any]] = {}

    units: int = 128
    vectors: Any = "auto"
    encoder: Any = None
    encoder_layers: tuple[int, int] | None = None
    encoder_prompt: bool = True
    max_length: int = 100
    dropout: float = 0.5
    input_dropout: float = 0.4
    word_dropout: float = 0.0
    adversarial: float = 0.0
    optimizer: str = "adam"
    learning_rate: float = 4e-3
    batch_size: int | None = None
    epochs: int = 30
    patience: int = 3
    averaging: float = 2.0
    validation_fraction: float = 0.1
    seed: int = 0

    @classmethod
    def best(cls, **changes: Any) -> Self:
        """With our most accurate settings, which use the "strong" encoder, and any changes."""
        return cls(**{"encoder": "strong", "vectors": "static", **cls.BEST, **changes})

    def check(self) -> None:
        """Raises an `InputError` that names the first bad setting."""
        self._check_range(Integral, 1, 4096, "units")
        self._check_range(Integral, 1, 20_000, "max_length", "epochs")
        self._check_range(Integral, 0, 2**32 - 1, "patience", "seed")
        self._check_range(Real, 0, 0.95, "dropout", "input_dropout", "word_dropout")
        self._check_range(Real, 0, 0.5, "adversarial", "validation_fraction")
        self._check_range(Real, 0, 100, "learning_rate", "averaging")
        self._check_choice("optimizer", ("adam", "sgd"))
        if self.batch_size is not None:
            self._check_range(Integral, 1, 65_536, "batch_size")
        self._check_encoder()

    def _check_encoder(self) -> None:
        if not isinstance(self.encoder, str | PathLike | None) or self.encoder == "":
            raise InputError(f"encoder must be a name or a folder, not {self.encoder!r}")
        self._check_choice("encoder_prompt", (True, False))
        layers: Any = (1, 1) if self.encoder_layers is None else self.encoder_layers
        is_pair = isinstance(layers, tuple | list) and len(layers) == 2
        if not (is_pair and all(isinstance(n, Integral) for n in layers) and min(layers) >= 1):
            raise InputError(f"encoder_layers must be a pair such as (9, 10), not {layers!r}")

    def _check_range(self, kind: type, low: float, high: float, *names: str) -> None:
        for name in names:
            value: Any = getattr(self, name)
            if not (isinstance(value, kind) and low <= getattr(self, name) <= high):
                number = "a whole number" if kind is Integral else "a number"
                raise InputError(f"{name} must be {number} from {low} to {high}, not {value!r}")

    def _check_choice(self, name: str, choices: Collection[Any]) -> None:
        value = getattr(self, name)
        if value not in choices:
            valid = ", ".join(map(str, choices))
            raise InputError(f"{name} must be one of {valid}, not {value!r}")
