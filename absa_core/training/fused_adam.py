"""Adam through TensorFlow's own kernel. `absa-lab bench --only training` times it."""

from typing import Any

import keras
import tensorflow as tf

from absa_core.layers import Tensor


class FusedAdam(keras.optimizers.Optimizer):
    """The numbers of `keras.optimizers.Adam`, in one pass over each weight instead of ten."""

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self.moments = self.add_optimizer_variables(variables, ["momentum", "velocity"])
        self.index_of = {id(variable.value): index for index, variable in enumerate(variables)}

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        m, v = (moment[self.index_of[id(variable)]].value for moment in self.moments)
        step = tf.cast(self.iterations + 1, variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=m.handle,
            v=v.handle,
            beta1_power=0.9**step,
            beta2_power=0.999**step,
            lr=learning_rate,
            beta1=0.9,
            beta2=0.999,
            epsilon=1e-7,
            grad=gradient,
        )
