"""What a model is, before any training: its settings, its features and its Keras model."""

import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from absa_core.features import Feature, Source, vector_source
from absa_core.features.encoders import encoder_source
from absa_core.features.reading import Reading
from absa_core.settings import Settings
from absa_core.tasks.base import Task
from absa_core.tasks.classes import Classes
from absa_core.tasks.records import Labelled, Record, TargetedReview
from absa_core.text.tokens import Tokens


class Recipe:
    """The part of an estimator that a subclass changes. Most change only `build_model`.

    The constructor takes each setting of `defaults` by name. An annotated class attribute, such as
    `sharpness: float = 2.0`, adds a setting, or gives an old one another default.

    It is a scikit-learn estimator by its methods, and not by `BaseEstimator`, whose import would
    take longer than all the rest of a prediction.
    """

    record_type: ClassVar[type[Record]]
    task_type: ClassVar[type[Task]] = Classes
    defaults: ClassVar[Settings] = Settings()
    BEST: ClassVar[dict[str, Any]] = {}
    behaviour: ClassVar[int] = 2  # goes up whenever the same settings and seed give other numbers

    __signature__: ClassVar[inspect.Signature]
    max_length: int
    seed: int

    def __init__(self, **settings: Any) -> None:
        defaults = self.default_params()
        for name in settings.keys() - defaults:
            raise TypeError(f"no setting called {name!r}. Choose from: {', '.join(defaults)}")
        self.__dict__.update(defaults | settings)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__init__ is Recipe.__init__:  # so that `help` and notebooks list the settings
            kind, settings = inspect.Parameter.KEYWORD_ONLY, cls.default_params().items()
            cls.__signature__ = inspect.Signature(
                [inspect.Parameter(name, kind, default=value) for name, value in settings]
            )

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        changed = (f"{name}={value!r}" for name, value in changed_params(self).items())
        return f"{type(self).__name__}({', '.join(changed)})"

    @classmethod
    def default_params(cls) -> dict[str, Any]:
        added = {
            name: getattr(cls, name)
            for kind in cls.__mro__[::-1]
            for name, hint in get_annotations(kind, format=Format.FORWARDREF).items()
            if hasattr(cls, name) and not name.endswith("_") and "ClassVar" not in str(hint)
        }
        return {name: getattr(cls, name, v) for name, v in cls.defaults.flat().items()} | added

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Also those that a subclass's own constructor names."""
        own = list(inspect.signature(type(self).__init__).parameters.values())[1:]
        named = [p.name for p in own if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        return {name: getattr(self, name) for name in [*self.default_params(), *named]}

    def set_params(self, **settings: Any) -> Self:
        known = self.get_params()
        for name in settings.keys() - known:
            raise ValueError(f"no setting called {name!r}. Choose from: {', '.join(known)}")
        self.__dict__.update(settings)
        return self

    @property
    def settings(self) -> Settings:
        """The settings in their groups. A bad one raises an `InputError`."""
        return self.defaults.but(**self.get_params())

    def check(self) -> None:
        """Raises an `InputError` that names the first bad setting."""
        _ = self.settings

    @classmethod
    def best(cls, **changes: Any) -> Self:
        """With our most accurate settings, which use the "strong" encoder, and any changes."""
        return cls(**{"encoder": "strong", "vectors": "static", **cls.BEST, **changes})

    def build_model(self, *args: Any, **kwargs: Any) -> Any:
        """The Keras model, from `(features, classes)` or `(features, aspects, classes)`.

        `features` gives each feature's size by name, for `TextInput`. The others are counts.
        """
        raise NotImplementedError

    def sources(self, language: str) -> dict[str, Source]:
        """Where each feature comes from, by its name."""
        s, sources = self.settings.features, {}
        if s.encoder:
            sources["encoder"] = encoder_source(s, language)
        if not s.encoder or s.vectors != "auto":
            sources["vectors"] = self.vector_source(s.vectors, language)
        return sources

    def vector_source(self, vectors: Any, language: str) -> Source:
        return vector_source(vectors, language)

    def features_from(self, loaded: Mapping[str, Any], language: str) -> Mapping[str, Feature]:
        """The features, given what the sources loaded."""
        return loaded

    def cleaner(self) -> Callable[[str], list[str]] | None:
        """What gives a text's words, if the model does not read them all."""
        return None

    def learn_reading(self, records: list[Any]) -> Reading:
        s, kind = self.settings.features, self.record_type
        in_parts = kind is TargetedReview and bool(s.encoder) and not s.encoder_prompt
        reading = Reading.learn(records, kind, self.max_length, self.cleaner())
        return replace(reading, in_parts=in_parts)

    def learn_task(self, labels: list[Any]) -> Task:
        return self.task_type.learn(labels)

    def extra_rows(self, data: Labelled, language: str) -> Labelled | None:
        """More rows to train on, made from the training rows."""
        return None

    def views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """From one row's attention, by layer, to a weight for every word under each title."""
        return {name: w for name, w in attention.items() if w.shape == (len(tokens.words),)}


def changed_params(estimator: Recipe) -> dict[str, Any]:
    defaults = estimator.default_params()
    return {
        name: value
        for name, value in estimator.get_params().items()
        if name not in defaults or repr(value) != repr(defaults[name])
    }
