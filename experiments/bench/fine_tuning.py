"""The usual way to use an encoder: fine-tune all of it on (sentence, target) pairs, as BERT-SPC.

It is stock keras-hub under `Model.fit`, with every speed-up that our frozen encoder has: XLA, the
same precision, and batches of similar length.
"""

import math
from typing import Any

import numpy as np

from absa_core import backend
from absa_core.features.batching import prediction_batches, training_batches
from absa_core.features.encoders.checkpoint import find_checkpoint
from absa_core.features.encoders.transformer import load_backbone, precision
from absa_core.tasks.records import Labelled

EPOCHS, BATCH, LEARNING_RATE, WARM_UP = 3, 32, 2e-5, 0.1


def fine_tuned_labels(encoder: str, train: Labelled, test: Labelled) -> list[Any]:
    backend.start(threads_an_operation=0)
    import keras
    from tokenizers import Tokenizer

    folder = find_checkpoint(encoder, "en").folder
    keras.utils.set_random_seed(0)
    policy = {"bfloat16": "mixed_bfloat16"}.get(precision(), "float32")
    backbone = load_backbone(folder, dtype=policy)
    classes, labels = np.unique(train.labels, return_inverse=True)
    first_piece = backbone(backbone.input)[:, 0]
    scores = keras.layers.Dense(len(classes))(keras.layers.Dropout(0.1)(first_piece))
    model = keras.Model(backbone.input, scores)

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    train_ids, test_ids = (
        [tokenizer.encode((r.text, r.target)).ids for r in part.records] for part in (train, test)
    )
    random, lengths = np.random.default_rng(0), np.array(list(map(len, train_ids)))
    batches = [rows for _ in range(EPOCHS) for rows in training_batches(lengths, BATCH, random)]
    warm_up = math.ceil(WARM_UP * len(batches))
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, len(batches) - warm_up, warmup_target=LEARNING_RATE, warmup_steps=warm_up
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(rate, weight_decay=0.01), loss, jit_compile=True)
    for rows in batches:
        rows = np.resize(rows, BATCH)  # another size would be compiled anew
        model.train_on_batch(_padded(train_ids, rows), labels[rows])

    predicted = np.zeros(len(test), int)
    for rows in prediction_batches(np.array(list(map(len, test_ids)))):
        predicted[rows] = model.predict_on_batch(_padded(test_ids, rows)).argmax(-1)
    return classes[predicted].tolist()


def _padded(ids: list[list[int]], rows: np.ndarray) -> dict[str, np.ndarray]:
    longest = max(len(ids[row]) for row in rows)
    step = 8 if longest <= 48 else 32  # each length is compiled
    padded = np.full((len(rows), longest + -longest % step), -1, np.int32)
    for place, row in enumerate(rows):
        padded[place, : len(ids[row])] = ids[row]
    return {"token_ids": np.maximum(padded, 0), "padding_mask": (padded >= 0).astype(np.int32)}
