"""`absa-lab bench`: runs the suites, and keeps each one's latest figures in bench.json."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from absa_core.errors import InputError
from absa_core.progress import console
from absa_core.storage.drafts import claim, write_text
from absa_core.storage.files import read_json
from experiments.bench import (
    attention,
    cw2vec,
    encoder_pass,
    encoders,
    interfaces,
    models,
    reproduce,
    training,
    workloads,
)
from experiments.bench.timing import machine
from experiments.report.grid import Grid

SUITES: dict[str, Any] = {
    "models": lambda repeats: models.measure(workloads.MAIN, repeats),
    "other-inputs": lambda repeats: models.measure(workloads.OTHERS, repeats),
    "training": training.measure,
    "attention": lambda repeats: attention.measure_layer(3 * repeats),
    "cw2vec": lambda repeats: cw2vec.measure(),
    "interfaces": interfaces.measure,
    "encoder-pass": encoder_pass.measure,
    "reproduce": lambda repeats: reproduce.measure(),
    "encoders": lambda repeats: encoders.measure(),
}
ON_REQUEST = ("reproduce", "encoders")  # they take as long as all the others


def run(only: Sequence[str], repeats: int, out: Path, as_json: bool) -> None:
    for name in set(only) - set(SUITES):
        raise InputError(f"no suite called {name!r}. Choose from: {', '.join(SUITES)}")
    path = out / "bench.json"
    results, hardware = {}, machine()
    with claim(path):
        for name in only or [name for name in SUITES if name not in ON_REQUEST]:
            console.print(f"Suite: {name}")
            results[name] = {"machine": hardware, "figures": SUITES[name](repeats)}
            earlier = read_json(path) if path.exists() else {}
            write_text(path, json.dumps(earlier | results, ensure_ascii=False) + "\n")
    if "attention" in results:
        from experiments.report.figures import cost_against_length

        chart = cost_against_length(results["attention"]["figures"])
        write_text(out / "figures/attention.svg", chart.svg())
    if as_json:
        print(json.dumps(results, indent=1))
    else:
        for grid in tables(results).values():
            grid.print()
    console.print(f"Wrote {path}")


def tables(results: dict[str, Any]) -> dict[str, Grid]:
    grids = {}
    for name, result in results.items():
        figures, hardware = result["figures"], result["machine"]
        if name in ("models", "other-inputs"):
            grids[name] = models.speed_ups(name, figures, hardware["gflops"])
            grids[name].notes.append(
                "{processor}, {cores} cores; peak is {gflops:.0f} GFLOP/s, measured on a large "
                "float32 matrix product.".format(**hardware)
            )
            grids[f"{name}-onnx"] = models.against_onnx(figures)
            grids[f"{name}-details"] = models.details(figures)
        else:
            grids[name] = import_module(f"experiments.bench.{name.replace('-', '_')}").table(
                figures
            )
    return grids
