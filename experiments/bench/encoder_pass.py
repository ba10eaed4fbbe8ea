"""An encoder's pass over the same word pieces and layers, against transformers on PyTorch."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import batched
from statistics import median
from typing import Any

import numpy as np

from absa_core.features.encoders.cache import FeatureCache
from absa_core.features.encoders.encoder import encoder_source
from absa_core.features.encoders.extraction import GROUP, Extractor
from absa_core.features.encoders.pieces import Passage
from absa_core.features.reading import Reading
from absa_core.serving.runtime import side_by_side
from absa_core.settings import FeatureSettings
from absa_core.tasks.records import TargetedReview
from experiments import corpora
from experiments.bench.timing import own_process, seconds, with_range
from experiments.bench.transformers_peer import has_bfloat16, import_transformers
from experiments.report.grid import Grid

ROWS = {"fast": 1024, "FacebookAI/roberta-base": 256, "strong": 96}
OURS, ROUNDED = "ours", "PyTorch, 8 bits"
PEER_BATCH = 32

_here: dict[str, Any] = {}


def measure(repeats: int) -> dict[str, Any]:
    return {encoder: _measure(encoder, rows, repeats) for encoder, rows in ROWS.items()}


def _measure(encoder: str, rows: int, repeats: int) -> dict[str, Any]:
    peers = ["PyTorch, float32", *["PyTorch, bfloat16"] * has_bfloat16(), ROUNDED]
    with ExitStack() as stack:
        processes = {name: stack.enter_context(own_process()) for name in (OURS, *peers)}
        folder, layers, windows = processes[OURS].submit(_load_ours, encoder, rows).result()
        for name in peers:
            processes[name].submit(_load_peer, name, folder, layers, windows).result()
        found: dict[str, Any] = {name: {"seconds": []} for name in processes}
        for _ in range(repeats):
            for name, process in processes.items():
                found[name]["seconds"].append(process.submit(_turn).result())
        states = {name: process.submit(_states).result() for name, process in processes.items()}
    exact = states[peers[0]]
    for name, own in states.items():
        found[name]["error"] = float(np.sqrt(np.mean(((own - exact) / exact.std(axis=0)) ** 2)))
    return {"rows": rows, "contenders": found}


def _load_ours(encoder: str, rows: int) -> tuple:
    records = corpora.MAMS.split(0).train.records[::7][:rows]
    texts: list[Any] = Reading(TargetedReview, 80, None, "en", True, False).read(records)
    feature: Any = encoder_source(FeatureSettings(encoder=encoder), "en").load(texts[:2])
    extractor: Extractor = feature.extractor
    passages = (Passage.of(tokens, with_prompt=True) for tokens in texts)
    windows = sorted((w.ids for p in passages for w in extractor.windows(p)), key=len)
    groups = list(batched(windows, min(GROUP, rows // 8), strict=False))
    states = partial(extractor.states, cache=FeatureCache())
    _start(lambda: [s for group in side_by_side(states, groups) for s in group])
    return extractor.checkpoint.folder, extractor.layers, windows


def _load_peer(name: str, folder: Any, layers: tuple[int, int], windows: list[list[int]]) -> None:
    transformers = import_transformers()
    import torch

    dtype = torch.bfloat16 if "bfloat16" in name else torch.float32
    model = transformers.AutoModel.from_pretrained(
        folder, num_hidden_layers=layers[1], dtype=dtype, add_pooling_layer=False
    )
    if name == ROUNDED:
        warnings.simplefilter("ignore")  # that it is deprecated
        model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    pad = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True, padding_value=-1)

    @torch.inference_mode()
    def run() -> list[np.ndarray]:
        found = []
        for batch in batched(windows, PEER_BATCH, strict=False):
            ids = pad(list(map(torch.tensor, batch)))
            filled = ids.where(ids >= 0, model.config.pad_token_id)
            states = model(filled, ids >= 0, output_hidden_states=True).hidden_states
            mean = torch.stack(states[layers[0] :]).float().mean(0).numpy()
            found += [row[: len(window)] for row, window in zip(mean, batch, strict=True)]
        return found

    _start(run)


def _start(run: Callable[[], list[np.ndarray]]) -> None:
    _here.update(run=run, states=np.concatenate([states[1:-1] for states in run()]))


def _turn() -> float:
    return seconds(_here["run"])


def _states() -> np.ndarray:
    return _here["states"]


def table(results: dict[str, Any]) -> Grid:
    rows = [
        [
            encoder,
            name,
            f"{result['rows'] / median(own['seconds']):.0f}",
            with_range(_ratios(own, result["contenders"][OURS]), 1, "x") * (name != OURS),
            f"{own['error']:.0%}",
        ]
        for encoder, result in results.items()
        for name, own in result["contenders"].items()
    ]
    header = ["encoder", "contender", "rows a second", "our speed-up (range)", "rounding error"]
    note = (
        "Sentences of MAMS with their prompts. The rounding error is the root mean square "
        "difference from float32, as a share of each feature's spread."
    )
    return Grid("An encoder's pass", header, rows, [note])


def _ratios(theirs: dict[str, Any], ours: dict[str, Any]) -> list[float]:
    return (np.array(theirs["seconds"]) / ours["seconds"]).tolist()
