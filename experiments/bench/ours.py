"""Our models, through the code that `fit` and `predict` run."""

import numpy as np

from absa_core import backend
from experiments.bench.workloads import Work

backend.start()


class Contender:
    def __init__(self, work: Work, style: str) -> None:
        from absa_core.training import Trainer

        self.work, self.estimator = work, work.estimator
        self.estimator._build()
        model = self.estimator.model_
        self.trainer = Trainer(
            model, self.estimator, self.estimator._inputs, work.data, work.labels
        )
        self.parameters = model.count_params()

    def train(self, batches: list[np.ndarray]) -> None:
        self.trainer.run_epoch(batches)

    def predict(self) -> None:
        self.estimator._scores(self.work.data)

    def predict_raw_text(self) -> None:
        self.estimator.predict(self.work.records)
