"""The settings that every model has, in three groups. An estimator takes them all by name."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, Self

from absa_core.errors import InputError


class Group:
    """Each group checks itself when it is made, and names the first bad setting."""

    def check_range(self, kind: type, low: float, high: float, *names: str) -> None:
        for name in names:
            value: Any = getattr(self, name)
            if not (isinstance(value, kind) and low <= getattr(self, name) <= high):
                number = "a whole number" if kind is Integral else "a number"
                raise InputError(f"{name} must be {number} from {low} to {high}, not {value!r}")

    def check_choice(self, name: str, choices: Collection[Any]) -> None:
        value = getattr(self, name)
        if value not in choices:
            valid = ", ".join(map(str, choices))
            raise InputError(f"{name} must be one of {valid}, not {value!r}")


@dataclass(frozen=True, kw_only=True)
class FeatureSettings(Group):
    """Where each word's numbers come from.

    Attributes:
        vectors: "auto", "glove", "word2vec", a hub encoder's name, a vector file or a
            `WordVectors`.
        encoder: a pretrained model that reads each word in its context: "fast", "strong", a hub
            model's name or a folder. It takes the place of "auto" vectors. To give each word both,
            set `vectors` too; "static" means the ordinary ones.
        encoder_layers: the first and last layer whose states are averaged, from 1. None takes
            those from two thirds to five sixths of the way up.
        encoder_prompt: whether the encoder also fills in a blank about the target.
        encoder_bits: 8 for products in 8-bit integers, or 32 for float32, which is slower.
        encoder_tuned: how many layers, down from the last that is read, learn from the labels
            before the network does. 0 leaves the encoder frozen.
        encoder_rank, encoder_epochs, encoder_learning_rate: the width of those layers' adapters,
            and how they are trained.
    """

    vectors: Any = "auto"
    encoder: Any = None
    encoder_layers: tuple[int, int] | None = None
    encoder_prompt: bool = True
    encoder_bits: int = 8
    encoder_tuned: int = 0
    encoder_rank: int = 16
    encoder_epochs: int = 3
    encoder_learning_rate: float = 1e-3

    def __post_init__(self) -> None:
        if not isinstance(self.encoder, str | PathLike | None) or self.encoder == "":
            raise InputError(f"encoder must be a name or a folder, not {self.encoder!r}")
        self.check_choice("encoder_prompt", (True, False))
        self.check_choice("encoder_bits", (8, 32))
        self.check_range(Integral, 0, 100, "encoder_tuned")
        self.check_range(Integral, 1, 256, "encoder_rank", "encoder_epochs")
        self.check_range(Real, 0, 1, "encoder_learning_rate")
        layers: Any = (1, 1) if self.encoder_layers is None else self.encoder_layers
        is_pair = isinstance(layers, tuple | list) and len(layers) == 2
        if not (is_pair and all(isinstance(n, Integral) for n in layers) and min(layers) >= 1):
            raise InputError(f"encoder_layers must be a pair such as (9, 10), not {layers!r}")


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Group):
    """The shape of the Keras model.

    Attributes:
        units: the size of the LSTM's state, in each direction.
        max_length: how many words of a text are read.
        dropout: the rate before the classifier.
        input_dropout: the rate on each word's features.
    """

    units: int = 128
    max_length: int = 100
    dropout: float = 0.5
    input_dropout: float = 0.4

    def __post_init__(self) -> None:
        self.check_range(Integral, 1, 4096, "units")
        self.check_range(Integral, 1, 20_000, "max_length")
        self.check_range(Real, 0, 0.95, "dropout", "input_dropout")


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Group):
    """How the weights are found.

    Attributes:
        optimizer: "adam", or "sgd" with momentum 0.9 and weight decay 1e-5.
        batch_size: None picks 8 to 64, by the number of training rows.
        epochs: the most passes over the data.
        patience: stop after this many epochs without a gain on the validation data, and keep the
            best epoch. 0 trains for all the epochs and keeps the last.
        averaging: the weights kept are a moving average over about this many epochs; 0 is off.
        word_dropout: the share of words whose vector is zeroed.
        adversarial: how far a word's vector is pushed towards a higher loss, as a share of its
            length.
        validation_fraction: the share of texts held out, unless `fit` is given validation data.
    """

    optimizer: str = "adam"
    learning_rate: float = 4e-3
    batch_size: int | None = None
    epochs: int = 30
    patience: int = 3
    averaging: float = 2.0
    word_dropout: float = 0.0
    adversarial: float = 0.0
    validation_fraction: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        self.check_range(Integral, 1, 20_000, "epochs")
        self.check_range(Integral, 0, 2**32 - 1, "patience", "seed")
        self.check_range(Real, 0, 0.95, "word_dropout")
        self.check_range(Real, 0, 0.5, "adversarial", "validation_fraction")
        self.check_range(Real, 0, 100, "learning_rate", "averaging")
        self.check_choice("optimizer", ("adam", "sgd"))
        if self.batch_size is not None:
            self.check_range(Integral, 1, 65_536, "batch_size")


@dataclass(frozen=True)
class Settings:
    """The three groups. A paper extends whichever ones it has more settings for.

    >>> Settings().but(units=8, epochs=2).network.units
    8
    """

    features: Any = field(default_factory=FeatureSettings)
    network: Any = field(default_factory=NetworkSettings)
    training: Any = field(default_factory=TrainingSettings)

    def flat(self) -> dict[str, Any]:
        return vars(self.features) | vars(self.network) | vars(self.training)

    def but(self, **values: Any) -> Self:
        """With each value put in the group that has a setting of its name."""
        return type(self)(
            *(
                replace(group, **{name: values[name] for name in vars(group) if name in values})
                for group in vars(self).values()
            )
        )
