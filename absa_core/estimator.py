"""The scikit-learn face of every model: raw text in, the user's own labels out."""

import copy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from absa_core import backend
from absa_core.errors import InputError, RowError, describe_problems, naming, warn
from absa_core.explanation import Explanation
from absa_core.features.encoders.cache import storing_features
from absa_core.features.featuriser import Featuriser
from absa_core.features.reading import Reading
from absa_core.ownership import is_ours
from absa_core.recipe import Recipe
from absa_core.serving import memory, saving
from absa_core.serving.predictor import Predictor
from absa_core.tagging.tagger import tagged_parts, targets_by_text
from absa_core.tasks.base import Task
from absa_core.tasks.classes import Classes
from absa_core.tasks.records import parse_rows
from absa_core.tasks.splits import hold_out
from absa_core.text.tokens import Tokens
from absa_core.training.preparing import Examples, Usable


class TextEstimator(Recipe):
    """A `Featuriser` turns rows into arrays, a `Trainer` trains and a `Predictor` predicts.

    Attributes:
        history_: each epoch's loss, validation loss, validation score and seconds.
        best_epoch_: the epoch whose weights were kept, from 1.
        validation_rows_: which rows of `X` were held out.
        recipe_: a copy of the estimator as it was when `fit` began.
    """

    # What a saved model keeps beside its features and weights
    learnt: ClassVar = (
        "history_",
        "best_epoch_",
        "validation_rows_",
        "source_names_",
        "seen_by_opening_",
    )
    seen_by_opening_ = False

    def fit(
        self,
        X: Any,
        y: Any,
        validation_data: tuple[Any, Any] | None = None,
        on_epoch: Callable[[Self], None] | None = None,
    ) -> Self:
        """Trains. Rows that cannot be read are left out, with a warning that names them."""
        training, validation = self.prepare(X, y, validation_data)
        backend.start()
        from absa_core.training.trainer import Trainer

        self.best_epoch_ = Trainer(self.predictor_, training, self.settings.training).train(
            validation, self.history_, lambda: on_epoch and on_epoch(self)
        )
        return self

    def prepare(self, X: Any, y: Any, validation_data: Any = None) -> tuple[Examples, Any]:
        """All of `fit` but the training. Returns the training and the validation examples."""
        s = self.settings.training
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # nothing of an earlier fit may leak into this one
        recipe, records = copy.copy(self), parse_rows(self.record_type, X)
        reading = self.learn_reading(records)
        given = Usable.of(reading, self.task_type, records, y)
        task = self.learn_task(given.labels)
        if validation_data is None:
            data, held = map(given.take, hold_out(given, type(task), s.validation_fraction, s.seed))
        else:
            data, held = given, Usable.of(reading, self.task_type, *validation_data)
            with naming("the validation data"):
                task.check_names(held.labels, "Name them as in the training data")
        if extra := self.extra_rows(data, reading.language):
            data += Usable.of(reading, self.task_type, extra.records, extra.labels)

        sources = self.sources(reading.language)
        for source in filter(lambda source: source.stand_in, sources.values()):
            warn(f"using {source.name}, because {source.stand_in}")
        with storing_features():
            features = {name: source.load(data.tokens) for name, source in sources.items()}
            if getattr(features.get("encoder"), "adapters", None):
                features["encoder"] = self._tuned(features["encoder"], data, reading, task)
            self.assemble(recipe, features, reading, task)
            encode = self.predictor_.featuriser.encode_many
            examples = [Examples(encode(d.tokens), task.encode(d.labels)) for d in (data, held)]
        self.source_names_ = {name: source.name for name, source in sources.items()}
        self.validation_rows_ = held.places if validation_data is None else []
        self.seen_, self.best_epoch_ = np.unique(memory.hashes(given.records)), 0
        self.history_: list[dict[str, Any]] = []
        return examples[0], examples[1] if held else None

    def _tuned(self, encoder: Any, data: Usable, reading: Reading, task: Task) -> Any:
        backend.start()
        from absa_core.tuning import examples, tuner

        # If a tagger is to share its pass, the encoder learns where targets are too.
        tagged = tagged_parts(reading, targets_by_text(data.records) if reading.in_parts else {})
        labels, tags = task.encode(data.labels), (found[1:] for found in tagged)
        given = examples.Examples(encoder, data.tokens, labels, tags)
        tuned = tuner.tuned(given, task.shape, self.settings.features, self.seed)
        return tuned.measured(data.tokens)

    def training_problems(self, X: Any) -> list[RowError | None]:
        """For each row, why `fit` would leave it out."""
        records = parse_rows(self.record_type, X)
        read = self.learn_reading(records).read(records)
        return [row if isinstance(row, RowError) else None for row in read]

    def assemble(self, recipe: Self, features: Mapping, reading: Reading, task: Task) -> None:
        """Makes the model, with random weights."""
        featuriser = Featuriser(reading, recipe.features_from(features, reading.language))
        converts = is_ours(type(self))
        self.predictor_ = Predictor(featuriser, task, recipe.build_model, recipe.seed, converts)
        self.recipe_, self.features_, self.task_, self.reading_ = recipe, features, task, reading

    @property
    def model_(self) -> Any:
        """The Keras model. It takes `keras_inputs`, and gives what `predict_proba` gives."""
        return self.predictor_.network.model

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s last axis."""
        return self.task_.array

    @property
    def language_(self) -> str:
        """Either "en" or "zh"."""
        return self.reading_.language

    def keras_inputs(self, X: Any) -> dict[str, np.ndarray]:
        """The rows as arrays for `model_`. An unreadable one is all padding, with a warning."""
        self.check_fitted()
        read = self.reading_.read(X)
        if problems := describe_problems(read):
            warn(f"not read, so given no words: {problems}")
        texts = [row if isinstance(row, Tokens) else Tokens([]) for row in read]
        return self.predictor_.featuriser.encode(texts).batch(slice(None)).inputs(self.model_.input)

    def keras_labels(self, y: Any) -> np.ndarray:
        """The labels as places in `classes_`, for `sparse_categorical_crossentropy`."""
        labels = self.task_.checked(y, len(y))
        for field, unknown in self.task_.unknown_names(labels).items():
            if unknown:
                known = getattr(self.task_, field)
                raise InputError(f"{unknown[0]!r} is not among the model's {field}: {known}")
        return self.task_.encode(labels)

    def predict(self, X: Any) -> Any:
        """Each row's label. A row that cannot be scored gets None, and a warning says why."""
        probabilities, scored = self._predict_or_warn(X, "None")
        labels = self.task_.decode(probabilities)
        return (
            labels if scored.all() else np.where(scored, np.array(labels, object), np.array(None))
        )

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities. A row that cannot be scored gets equal ones, and a warning."""
        return self._predict_or_warn(X, "equal probabilities")[0]

    def predict_with_status(self, X: Any) -> tuple[np.ndarray, list[str]]:
        """Probabilities, NaN for a row that cannot be scored, and each row's status.

        A status starts with "ok" if the row was scored; otherwise it gives the reason.
        """
        self.check_fitted()
        return self.predictor_.predict(X)

    def score(self, X: Any, y: Any) -> float:
        """Accuracy, from 0 to 1. All of a row's aspects must be right; an unscored row is wrong."""
        probabilities, scored = self._predict_or_warn(X, "no credit")
        labels = self.task_.checked(y, len(probabilities))
        known = self.task_.extended(labels)
        right = known.encode(labels) == known.encode(list(self.task_.decode(probabilities)))
        return float(np.mean(right.reshape(len(labels), -1).all(axis=1) & scored))

    def explain(self, X: Any) -> list[Explanation]:
        """Each row's prediction, with the attention that each word received."""
        self.check_fitted()
        return self.predictor_.explain(X, self.views)

    def seen_in_training(self, X: Any) -> np.ndarray:
        """Whether each row's text was among those given to `fit`."""
        return memory.were_seen(parse_rows(self.record_type, X), self.seen_, self.seen_by_opening_)

    def describe_input(self, X: Any) -> list[str]:
        """Sentences on how much of these rows the model gets to read."""
        read = [row for row in self.reading_.read(X) if isinstance(row, Tokens)]
        cut, limit = sum(bool(row.total) for row in read), self.reading_.max_length
        return [f"{cut:,} of {len(read):,} rows are cut to {limit} words"] * bool(cut)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Writes one folder with all that is needed to predict offline."""
        self.check_fitted()
        saving.save(self, Path(folder), overwrite)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Opens a saved model. Nothing in the folder is run as code."""
        return saving.load(cls, Path(folder))

    def _predict_or_warn(self, X: Any, substitute: str) -> tuple[np.ndarray, np.ndarray]:
        probabilities, statuses = self.predict_with_status(X)
        problems = RowError.of_statuses(statuses)
        if any(problems):
            warn(f"not scored, so given {substitute}: {describe_problems(problems)}")
        scored = np.array([problem is None for problem in problems], bool)
        probabilities[~scored] = 1 / len(self.classes_)
        return probabilities, scored

    def check_fitted(self) -> None:
        """Raises scikit-learn's `NotFittedError` before `fit` or `load`."""
        if not hasattr(self, "predictor_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        tags = Tags(None, TargetTags(required=True), input_tags=InputTags(string=True))
        if self.task_type is Classes:  # scikit-learn cannot stratify by a dict
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags
