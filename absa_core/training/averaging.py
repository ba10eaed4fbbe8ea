"""Weight averaging, with the moving average of Keras's optimisers."""

import keras
import tensorflow as tf


def averaging_callbacks(optimizer: keras.Optimizer, steps: float) -> list[keras.callbacks.Callback]:
    """Between epochs, and after the last, the model holds its weights' average over `steps`.

    The optimiser must have `use_ema=True`.
    """
    optimizer.ema_momentum = momentum = tf.Variable(0.0, trainable=False)

    def widen(batch: int, logs: object = None) -> None:
        # The span grows from one step, so that the random start is soon forgotten.
        span = max(min(steps, 1 + int(optimizer.iterations) / 3), 1)
        momentum.assign(1 - 1 / span)

    return [
        keras.callbacks.LambdaCallback(on_train_batch_begin=widen),
        keras.callbacks.SwapEMAWeights(swap_on_epoch=True),
    ]
