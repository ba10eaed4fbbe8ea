"""Our models, through the code that `fit` and `predict` run."""

import numpy as np

from absa_core import backend
from experiments.bench.workloads import Work

backend.start()


class Contender:
    def __init__(self, work: Work, style: str) -> None:
        from absa_core.training.trainer import Trainer

        self.work, self.estimator = work, work.estimator
        self.estimator.assemble(self.estimator, work.features, work.featuriser.reading, work.task)
        settings = self.estimator.settings.training
        self.trainer = Trainer(self.estimator.predictor_, work.examples, settings)
        self.parameters = self.estimator.model_.count_params()

    def train(self, batches: list[np.ndarray]) -> None:
        self.trainer.steps = len(batches)  # it draws the same batches, from the same seed
        self.trainer.fit(epochs=1)
        self.estimator.predictor_.scores(self.work.held)

    def predict(self) -> None:
        self.estimator.predictor_.scores(self.work.data)

    def predict_raw_text(self) -> None:
        self.estimator.predict(self.work.records)
