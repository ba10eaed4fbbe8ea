"""The peers, exported to ONNX Runtime, with batches side by side as ours are."""

import io
import os
import warnings
from typing import Any

import numpy as np

from absa_core.serving.runtime import open_session, side_by_side
from experiments.bench.workloads import Work


class Contender:
    def __init__(self, work: Work, style: str) -> None:
        self.work, check = work, work.prediction_batches[-1]
        export = _from_keras if work.model == "sentic" else _from_torch
        graph, self.parameters, expected = export(work, check)
        self.session = open_session(graph, {})
        self.names = [given.name for given in self.session.get_inputs()]
        np.testing.assert_allclose(self._scores(check), expected, atol=1e-4)

    def _scores(self, texts: np.ndarray) -> np.ndarray:
        inputs = dict(zip(self.names, self.work.peer_inputs(texts), strict=True))
        return self.session.run(None, inputs)[0]

    def predict(self) -> None:
        list(side_by_side(self._scores, self.work.prediction_batches))


def _from_torch(work: Work, check: np.ndarray) -> tuple[bytes, int, Any]:
    """A packed LSTM becomes ONNX's own LSTM operation."""
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    import torch

    from experiments.bench import torch_peer

    peer, graph = torch_peer.Contender(work, "packed"), io.BytesIO()
    example = tuple(map(torch.from_numpy, work.peer_inputs(work.batches[0])))
    sizes = {f"x{n}": {0: "batch", 1: f"words {n}"} for n in range(len(example))}
    with warnings.catch_warnings(action="ignore"):  # that this exporter is the older one
        torch.onnx.export(
            peer.model.eval(),
            example,
            graph,
            input_names=[*sizes],
            dynamic_axes=sizes,
            dynamo=False,
        )
    return graph.getvalue(), peer.parameters, peer.scores(check).detach()


def _from_keras(work: Work, check: np.ndarray) -> tuple[bytes, int, Any]:
    """PyTorch would unroll a cell of one's own for one length."""
    from experiments.bench import keras_peer  # isort: skip  # it starts TensorFlow

    import tf2onnx

    peer = keras_peer.Contender(work, "bucketed")
    graph, _ = tf2onnx.convert.from_function(peer.run, [peer.spec], opset=18)
    return graph.SerializeToString(), peer.parameters, peer.run(tuple(work.peer_inputs(check)))
