"""The scikit-learn face of every model: raw text in, the user's own labels out."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from absa_core import backend, saving
from absa_core.batching import Batch, Encoded, prediction_batches
from absa_core.calibration import fit_temperature, log_loss
from absa_core.encoders import encoder_source
from absa_core.errors import DataWarning, InputError, RowError
from absa_core.explanation import Explanation
from absa_core.outputs import Outputs, SingleLabel
from absa_core.records import Labelled, Record, parse_rows
from absa_core.settings import Settings
from absa_core.splits import hold_out
from absa_core.text import LANGUAGES, is_word, language_of, text_key
from absa_core.tokens import EXAMPLE, Tokens
from absa_core.vectors import Source, WordVectors, joined_source, vector_source


class TextEstimator(Settings, BaseEstimator):
    """A subclass names its record, tokenises one, and makes its Keras model.

    Attributes:
        model_: the Keras model.
        classes_: the labels, in the order of `predict_proba`'s last axis.
        language_: "en" or "zh".
        history_: each epoch's loss, validation loss, validation score and seconds.
        best_epoch_: the epoch whose weights were kept, from 1.
        validation_rows_: which rows of `X` were held out.
    """

    record_type: ClassVar[type[Record]]
    outputs_type: ClassVar[type[Outputs]] = SingleLabel
    behaviour: ClassVar[int]  # goes up whenever the same settings and seed give other numbers

    # ---- What a model defines

    def _tokens(self, record: Any) -> Tokens:
        raise NotImplementedError

    def _network(self) -> type:
        """The `Network` class, imported here so that importing an estimator is quick."""
        raise NotImplementedError

    def _views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """One row's attention, as a weight for every word under each title."""
        return {}

    def _outputs(self, data: Labelled) -> Outputs:
        return self.outputs_type.learn(data)

    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        return batch.inputs()

    def _encode(self, tokens: Sequence[Tokens]) -> Encoded:
        table = self.tables_["vectors"]
        return Encoded.of([*map(table.entries, tokens)], [t.target for t in tokens], table.lookup)

    def _more_training_rows(self, data: Labelled) -> Labelled:
        return Labelled([], [])

    def _static_source(self, language: str) -> Source:
        return vector_source(self.vectors, language)

    def sources(self, language: str) -> dict[str, Source]:
        """Where this model's tables come from, by the name of their setting."""
        if not self.encoder:
            return {"vectors": self._static_source(language)}
        source = encoder_source(self.encoder, language, self.encoder_layers, self.encoder_prompt)
        if self.vectors != "auto":
            source = joined_source(source, self._static_source(language))
        return {"vectors": source}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.target_tags.required = True, True
        if self.outputs_type is SingleLabel:  # scikit-learn cannot stratify by a dict
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    # ---- Training

    def fit(
        self,
        X: Any,
        y: Any,
        validation_data: tuple[Any, Any] | None = None,
        on_epoch: Callable[[Self], None] | None = None,
    ) -> Self:
        """Trains. Rows that cannot be read are left out, with a warning that names them."""
        training, validation = self._prepare(X, y, validation_data)
        self._build()
        from absa_core.training import Trainer, best_epoch

        trainer = Trainer(self.model_, self, self._inputs, *training)

        def validate() -> tuple[float, float]:
            scores = self._scores(validation[0])
            return log_loss(scores, validation[1]), self.outputs_.quality(scores, validation[1])

        history = []
        for epoch in trainer.run(validate if validation else None):
            history.append(epoch)
            self.history_.append(asdict(epoch))
            if on_epoch:
                on_epoch(self)
        self.best_epoch_ = best_epoch(history) + 1 if validation and self.patience else len(history)
        if validation:
            scores = self._scores(validation[0])
            self.temperature_ = fit_temperature(scores, validation[1])
            if len(np.unique(scores.argmax(-1))) == 1 < len(np.unique(validation[1])):
                warn("the model predicts one class for every validation row: it needs more data")
        return self

    def training_problems(self, X: Any) -> list[RowError | None]:
        """For each row, why `fit` would leave it out."""
        records, unfitted = parse_rows(self.record_type, X), clone(self)
        unfitted.language_ = main_language(records)
        return [row if isinstance(row, RowError) else None for row in unfitted._read_all(records)]

    def _prepare(self, X: Any, y: Any, validation_data: Any) -> tuple[Any, Any]:
        """Learns the labels and loads the tables; returns encoded training and validation data."""
        self.check()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # nothing of an earlier fit may leak into this one
        records = parse_rows(self.record_type, X)
        self.language_ = main_language(records)
        data, tokens, rows = self._usable(records, y)
        self.outputs_ = self._outputs(data)
        labels = self.outputs_.encode(data.labels)
        self.seen_ = np.unique(_text_hashes(data.records))

        held_tokens: list[Tokens] = []
        self.validation_rows_ = []
        if validation_data is not None:
            held_records = parse_rows(self.record_type, validation_data[0])
            held, held_tokens, _ = self._usable(held_records, validation_data[1])
            held_labels = self.outputs_.encode(held.labels)
        else:
            kept, out = hold_out(data, self.validation_fraction, self.seed)
            self.validation_rows_ = [rows[index] for index in out]
            held_tokens, held_labels = [tokens[index] for index in out], labels[out]
            data, tokens, labels = data.take(kept), [tokens[index] for index in kept], labels[kept]
        more = self._more_training_rows(data)
        if more:
            more, more_tokens, _ = self._usable(more.records, more.labels)
            tokens, labels = tokens + more_tokens, np.r_[labels, self.outputs_.encode(more.labels)]

        self.tables_: dict[str, WordVectors] = {}
        self.source_names_: dict[str, str] = {}
        for name, source in self.sources(self.language_).items():
            if source.stand_in:
                warn(f"using {source.name}, because: {source.stand_in}")
            self.tables_[name] = source.load(tokens)
            self.source_names_[name] = source.name
        self.history_: list[dict[str, Any]] = []
        self.temperature_ = 1.0
        validation = (self._encode(held_tokens), held_labels) if held_tokens else None
        return (self._encode(tokens), labels), validation

    def _usable(self, records: list, y: Any) -> tuple[Labelled, list[Tokens], list[int]]:
        labels = self.outputs_type.checked(y, len(records))
        tokens = [self._read(record) for record in records]
        rows = [row for row, item in enumerate(tokens) if isinstance(item, Tokens)]
        if len(rows) < len(records) or not rows:
            problems = describe_problems(tokens)
            if len(rows) <= len(records) / 2:
                raise InputError(f"only {len(rows)} of {len(records)} rows can be used. {problems}")
            warn(f"left out of training: {problems}")
        return (
            Labelled(records, labels).take(rows),
            [t for t in tokens if isinstance(t, Tokens)],
            rows,
        )

    def _build(self) -> None:
        backend.start()
        from absa_core import fast_path

        example = self._inputs(self._encode([EXAMPLE]).batch(np.arange(1)))
        with backend.seeded(self.seed):
            self.model_ = model = self._network()(self, self.outputs_.shape, name="model")
            model(example)
        self._run = fast_path.trace(lambda inputs: model(inputs, training=False), example)
        self._attend = fast_path.trace(lambda inputs: model.forward(inputs, False), example)

    # ---- Predicting

    @property
    def classes_(self) -> np.ndarray:
        return self.outputs_.array

    def predict(self, X: Any) -> Any:
        """Each row's label. A row that cannot be scored gets None, and a warning says why."""
        probabilities, scored = self._predict_or_warn(X, "None")
        labels = self.outputs_.decode(probabilities)
        if scored.all():
            return labels
        return np.where(scored, np.array(labels, object), np.array(None))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities. A row that cannot be scored gets equal ones, and a warning."""
        return self._predict_or_warn(X, "equal probabilities")[0]

    def _predict_or_warn(self, X: Any, substitute: str) -> tuple[np.ndarray, np.ndarray]:
        probabilities, statuses = self.predict_with_status(X)
        problems = RowError.of_statuses(statuses)
        if any(problems):
            warn(f"not scored, so given {substitute}: {describe_problems(problems)}")
        scored = np.array([problem is None for problem in problems], bool)
        probabilities[~scored] = 1 / len(self.classes_)
        return probabilities, scored

    def predict_with_status(self, X: Any) -> tuple[np.ndarray, list[str]]:
        """Probabilities, NaN for a row that cannot be scored, and each row's status.

        A status starts with "ok" if the row was scored; otherwise it gives the reason.
        """
        check_is_fitted(self, "model_")
        records = parse_rows(self.record_type, X)
        probabilities = np.full((len(records), *self.outputs_.shape), np.nan)
        statuses: list[str] = []
        chunk = self.tables_["vectors"].rows_at_once
        for start in range(0, len(records), chunk):
            read = [self._read(record) for record in records[start : start + chunk]]
            statuses += map(_status, read)
            usable = {start + i: item for i, item in enumerate(read) if isinstance(item, Tokens)}
            if usable:
                scores = self._scores(self._encode(list(usable.values())))
                probabilities[list(usable)] = self._probabilities(scores)
        return probabilities, statuses

    def score(self, X: Any, y: Any) -> float:
        """Accuracy, from 0 to 1. All of a row's aspects must be right; an unscored row is wrong."""
        probabilities, scored = self._predict_or_warn(X, "no credit")
        labels = self.outputs_type.checked(y, len(probabilities))
        return float(np.mean(self.outputs_.right(probabilities, labels) & scored))

    def explain(self, X: Any) -> list[Explanation]:
        """Each row's prediction, with the attention that each word received."""
        check_is_fitted(self, "model_")
        read, explanations = self._read_all(X), []
        chunk = self.tables_["vectors"].rows_at_once
        for rows in (read[start : start + chunk] for start in range(0, len(read), chunk)):
            usable = [row for row in rows if isinstance(row, Tokens)]
            batches = map(self._encode(usable or [EXAMPLE]).batch, np.arange(len(usable))[:, None])
            explanations += [
                self._explain(row, next(batches))
                if isinstance(row, Tokens)
                else Explanation(str(row))
                for row in rows
            ]
        return explanations

    def seen_in_training(self, X: Any) -> np.ndarray:
        """Whether each row's text was among those given to `fit`."""
        return np.isin(_text_hashes(parse_rows(self.record_type, X)), self.seen_)

    def describe_input(self, X: Any) -> list[str]:
        """Sentences on how much of these rows the model gets to read."""
        read = [row for row in self._read_all(X) if isinstance(row, Tokens)]
        cut = sum(bool(row.total) for row in read)
        return [f"{cut / len(read):.1%} of rows are cut at {self.max_length} words"] if cut else []

    def _read_all(self, X: Any) -> list[Tokens | RowError]:
        return [self._read(record) for record in parse_rows(self.record_type, X)]

    def _explain(self, tokens: Tokens, batch: Batch) -> Explanation:
        scores, attention = self._attend(self._inputs(batch))
        probabilities = self._probabilities(scores.numpy())
        return Explanation(
            status=_status(tokens),
            prediction=self.outputs_.decode(probabilities)[0],
            probabilities=probabilities[0],
            words=tokens.words,
            target=list(tokens.target),
            attention=self._views(tokens, {k: v.numpy()[0] for k, v in attention.items()}),
        )

    def _read(self, record: Record | RowError) -> Tokens | RowError:
        if isinstance(record, RowError):
            return record
        if not record.text:
            return RowError("empty text")
        language = language_of(record.text, self.language_)
        if language is None:
            return RowError("no words in the text")
        if language != self.language_:
            return RowError(f"wrong language: this model reads {LANGUAGES[self.language_]}")
        try:
            tokens = self._tokens(record)
        except RowError as error:
            return error.with_traceback(None)
        return tokens if any(map(is_word, tokens.words)) else RowError("no words in the text")

    def _scores(self, data: Encoded) -> np.ndarray:
        scores = np.empty((len(data.lengths), *self.outputs_.shape), np.float32)

        def score(texts: np.ndarray) -> None:
            scores[texts] = self._run(self._inputs(data.batch(texts))).numpy()

        first, *others = prediction_batches(data.lengths)
        if others:
            from joblib import cpu_count

            # TensorFlow releases the interpreter, so whole batches run side by side.
            with ThreadPoolExecutor(min(cpu_count(), 8) + 1) as pool:
                list(pool.map(score, [first, *others]))
        else:
            score(first)
        return scores

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores.astype(np.float64) / self.temperature_, axis=-1)

    # ---- Saving

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Writes one folder with all that is needed to predict offline."""
        check_is_fitted(self, "model_")
        saving.save(self, Path(folder), overwrite)

    def __getstate__(self) -> dict[str, Any]:
        """For joblib and `copy`: a traced graph cannot be pickled, so only weights travel."""
        state = {k: v for k, v in vars(self).items() if k not in ("model_", "_run", "_attend")}
        return state | ({"weights": self.model_.get_weights()} if hasattr(self, "model_") else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        weights = state.pop("weights", None)
        self.__dict__.update(state)
        if weights:
            self._build()
            self.model_.set_weights(weights)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Opens a saved model. Nothing in the folder is run as code."""
        return saving.load(cls, Path(folder))


def main_language(records: Sequence[Record | RowError]) -> str:
    sample = records[:: max(len(records) // 500, 1)]
    counts = Counter(language_of(r.text) for r in sample if not isinstance(r, RowError))
    if counts["other"] > counts["zh"] + counts["en"]:
        raise InputError("the texts are neither English nor Chinese")
    return "zh" if counts["zh"] > counts["en"] else "en"


def describe_problems(rows: Sequence[Any]) -> str:
    """Groups the `RowError`s among `rows` by cause, naming the first few of each."""
    return "; ".join(
        f"{len(found)} with {cause!r} (index {', '.join(map(str, found[:5]))})"
        for cause, found in RowError.by_cause(rows).items()
    )


def _status(read: Tokens | RowError) -> str:
    if isinstance(read, RowError):
        return str(read)
    return f"ok: cut to {len(read.words)} of {read.total} words" if read.total else "ok"


def _text_hashes(records: Sequence[Record | RowError]) -> np.ndarray:
    keys = ("" if isinstance(r, RowError) else text_key(r.text) for r in records)
    digests = b"".join(hashlib.blake2b(key.encode(), digest_size=8).digest() for key in keys)
    return np.frombuffer(digests, "<u8")


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)
