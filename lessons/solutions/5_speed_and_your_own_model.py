"""A solution to the exercise of lesson 5. Paste it over the exercise's cell, and run the check."""

from collections.abc import Mapping

import keras

from lcr_rot.model import lcr_rot_model


class Switchable(Mine):  # noqa: F821 (the lesson defines Mine)
    rotate: bool = True  # without the annotation, it would not be a setting

    def build_model(self, features: Mapping[str, int], classes: int) -> keras.Model:
        if self.rotate:
            return lcr_rot_model(features, classes, self.settings.network)
        return super().build_model(features, classes)
