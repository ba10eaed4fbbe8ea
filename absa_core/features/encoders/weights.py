"""An encoder's weights, under the names that BERT gives them, whichever kind it is."""

import re
from pathlib import Path

import numpy as np

from absa_core.features.encoders.layer import QUERY_KEY_VALUE
from absa_core.storage.files import read_json

_AS_IN_BERT = {
    r"^(bert|distilbert|roberta)\.": "",
    r"gamma$": "weight",
    r"beta$": "bias",
    r"^transformer": "encoder",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


class EncoderWeights:
    """Reads each weight when it is asked for, as float32.

    Attributes:
        positions: what is added to each piece's vector, by its place in the window.
    """

    def __init__(self, folder: Path, version: int) -> None:
        import ml_dtypes  # noqa: F401  # teaches NumPy bfloat16
        from safetensors import safe_open

        config = read_json(folder / "config.json")
        kind, self.file = config["model_type"], safe_open(folder / "model.safetensors", "np")
        self.names = {_as_in_bert(name): name for name in list(self.file.keys())}
        self.heads = config.get("num_attention_heads") or config["n_heads"]
        self.epsilon = 1e-5 if "roberta" in kind else 1e-12
        # Saved models keep their version's features, with its two departures from the hub's.
        self.gelu = "FastGelu" if kind == "bert" and version < 3 else "Gelu"
        self.positions = self["embeddings.position_embeddings.weight"][2 * ("roberta" in kind) :]
        if kind != "distilbert" and (kind, version) != ("roberta", 1):
            self.positions = self.positions + self["embeddings.token_type_embeddings.weight"][0]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.file.get_tensor(self.names[name]).astype(np.float32, copy=False)

    def product(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """W and b of x W + b."""
        parts = (".query", ".key", ".value") if name.endswith(QUERY_KEY_VALUE) else ("",)
        W, b = ([self[f"{name}{part}.{kind}"] for part in parts] for kind in ("weight", "bias"))
        return np.concatenate(W).T, np.concatenate(b)

    def normalisation(self, name: str) -> list[np.ndarray]:
        """Its scale and its shift."""
        return [self[f"{name}.LayerNorm.weight"], self[f"{name}.LayerNorm.bias"]]


def _as_in_bert(name: str) -> str:
    for pattern, ours in _AS_IN_BERT.items():
        name = re.sub(pattern, ours, name)
    return name
