"""Trains the adapters. The classifiers above them are then thrown away."""

import math
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from absa_core import backend
from absa_core.errors import InputError
from absa_core.features.batching import default_batch_size, training_batches
from absa_core.features.encoders import Encoder
from absa_core.features.encoders.adapters import Adapters
from absa_core.progress import progress_bar
from absa_core.settings import FeatureSettings
from absa_core.training.feeding import dataset_of
from absa_core.training.fused_adam import FusedAdam
from absa_core.tuning.examples import Examples
from absa_core.tuning.model import tuning_model

SHARDS, LARGEST_BATCH, WARM_UP = 4, 32, 0.1


def tuned(examples: Examples, shape: tuple[int, ...], s: FeatureSettings, seed: int) -> Encoder:
    """The examples' encoder with new adapters, which go on from any that it has."""
    encoder, random = examples.encoder, np.random.default_rng(seed)
    assert encoder.adapters
    size = min(default_batch_size(len(examples.all)) // SHARDS * SHARDS, LARGEST_BATCH)
    steps = s.encoder_epochs * math.ceil(len(examples.all) / size)
    batches = (
        examples.batch(chosen, SHARDS)
        for _ in range(s.encoder_epochs)
        for chosen in training_batches(examples.lengths, size, random)
    )
    with backend.seeded(seed):
        model, adapters = tuning_model(encoder, shape, s.encoder_rank)
    specs = tf.nest.map_structure(
        lambda a: tf.TensorSpec([SHARDS] + [None] * (a.ndim - 1), a.dtype),
        examples.batch(np.arange(1), SHARDS),
    )
    warm_up = math.ceil(WARM_UP * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up + 1, warmup_target=s.encoder_learning_rate, warmup_steps=warm_up
    )
    model.compile(FusedAdam(rate, global_clipnorm=1.0), jit_compile=False)
    model.optimizer.build(model.trainable_weights)  # or the step would be traced twice
    with progress_bar() as bar:
        task = bar.add_task("tuning the encoder", total=steps)
        advance = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda batch, logs: bar.advance(task)
        )
        data = dataset_of(batches, specs, steps)
        history = model.fit(data, callbacks=[advance], shuffle=False, verbose=0).history
    if not math.isfinite(history["loss"][0]):
        raise InputError("tuning diverged: lower encoder_learning_rate")
    weights = {name: variable.numpy().astype(np.float16) for name, variable in adapters.items()}
    return replace(encoder, adapters=Adapters(encoder.adapters.frozen, weights))
