"""A training epoch and bulk prediction, for each model and contender."""

from contextlib import ExitStack
from importlib import import_module, util
from statistics import median
from typing import Any

from absa_core.progress import console
from experiments.bench.timing import megabytes, own_process, seconds, with_range
from experiments.bench.workloads import MAIN, OTHERS, Work
from experiments.report.grid import Grid

ONNX = "a peer exported to ONNX Runtime"
CONTENDERS = {
    "ours": ("ours", ""),
    "Keras, bucketed": ("keras_peer", "bucketed"),
    "PyTorch, packed": ("torch_peer", "packed"),
    "PyTorch, padded": ("torch_peer", "padded"),
    "Keras, fixed length": ("keras_peer", "fixed"),  # as the papers ran; timed once
    ONNX: ("onnx_peer", ""),  # it only predicts
}
TASKS = {
    "train": "epoch with validation",
    "predict": "prediction",
    "predict_raw_text": "raw text to label",
}

_here: dict[str, Any] = {}  # what a contender's process holds between turns


def _load(workload: str, module: str) -> None:
    _here.update(module=import_module(f"experiments.bench.{module}"), work=Work(workload))


def _warm_up(style: str) -> dict[str, Any]:
    work = _here["work"]

    def first_steps() -> None:
        _here["contender"] = _here["module"].Contender(work, style)
        if hasattr(_here["contender"], "train"):
            _here["contender"].train(work.batches[:2])

    warm_up = seconds(first_steps)
    if style != "fixed":  # which is too slow to run twice
        _here["contender"].predict()
    return {
        "warm_up": warm_up,
        "parameters": _here["contender"].parameters,
        "rows": len(work.labels),
        "operations": {"train": work.operations(True), "predict": work.operations(False)},
    }


def _turn(task: str) -> float:
    arguments = [_here["work"].batches] * (task == "train")
    return seconds(getattr(_here["contender"], task), *arguments)


def _measure(workload: str, repeats: int) -> dict[str, Any]:
    left_out = {"Keras, fixed length"} if workload in OTHERS else set()
    if workload.startswith("sentic"):  # a cell of one's own cannot be packed
        left_out.add("PyTorch, packed")
    if not util.find_spec("torch"):
        left_out |= {"PyTorch, packed", "PyTorch, padded", ONNX}
    tasks = list(TASKS)[: 3 if workload in MAIN else 2]
    with ExitStack() as stack:
        processes = {n: stack.enter_context(own_process()) for n in CONTENDERS if n not in left_out}
        for loading in [p.submit(_load, workload, CONTENDERS[n][0]) for n, p in processes.items()]:
            loading.result()
        found = {n: p.submit(_warm_up, CONTENDERS[n][1]).result() for n, p in processes.items()}
        sizes = [figures["parameters"] for figures in found.values()]
        assert max(sizes) < 1.01 * min(sizes), f"the models differ in size: {sizes}"
        for repeat in range(repeats):
            for task in tasks:
                for name, process in processes.items():
                    if name == ONNX and task != "predict":
                        continue
                    if CONTENDERS[name][1] != "fixed" or (repeat == 0 and task in tasks[:2]):
                        taken = process.submit(_turn, task).result()
                        found[name].setdefault(task, []).append(taken)
        for name, process in processes.items():
            found[name]["megabytes"] = process.submit(megabytes).result()
    return found


def measure(workloads: dict[str, Any], repeats: int) -> dict[str, Any]:
    if not util.find_spec("torch"):
        console.print("PyTorch is not installed, so only Keras is compared: use make bench")
    results = {}
    for workload in workloads:
        console.print(f"Timing {workload}")
        results[workload] = _measure(workload, repeats)
    return results


def speed_ups(title: str, results: dict[str, Any], gflops: float) -> Grid:
    rows = []
    for workload, found in results.items():
        ours = found["ours"]
        for task in (task for task in TASKS if task in ours):
            peers = [name for name in found if name not in ("ours", ONNX) and task in found[name]]
            peer = min(peers, key=lambda name: median(found[name][task]))
            ratios = [
                theirs / own for theirs, own in zip(found[peer][task], ours[task], strict=False)
            ]
            own, theirs = median(ours[task]), median(found[peer][task])
            share = (
                f"{ours['operations'][task] / own / gflops / 1e9:.0%}"
                if task in ours["operations"]
                else ""
            )
            cells = [f"{own:.2f}", peer, f"{theirs:.2f}", with_range(ratios, 1, "x"), share]
            rows.append([f"{workload} ({ours['rows']:,} rows)", TASKS[task], *cells])
    header = [
        "workload",
        "work",
        "ours (s)",
        "fastest peer",
        "peer (s)",
        "speed-up (range)",
        "share of peak",
    ]
    return Grid(title, header, rows)


def against_onnx(results: dict[str, Any]) -> Grid:
    rows = []
    for workload, found in results.items():
        if ONNX in found:
            own, theirs = found["ours"]["predict"], found[ONNX]["predict"]
            ratios = with_range([b / a for a, b in zip(own, theirs, strict=True)], 1, "x")
            rows.append([workload, f"{median(own):.2f}", f"{median(theirs):.2f}", ratios])
    header = ["workload", "ours (s)", "peer (s)", "speed-up (range)"]
    return Grid(f"Prediction, against {ONNX}", header, rows)


def details(results: dict[str, Any]) -> Grid:
    rows = [
        [
            workload,
            name,
            *(with_range(f[task]) for task in ("train", "predict")),
            f"{f['warm_up']:.1f}",
            f"{f['megabytes']:,.0f}",
        ]
        for workload, found in results.items()
        for name, f in found.items()
        if name != ONNX
    ]
    header = [
        "workload",
        "contender",
        "epoch (s)",
        "prediction (s)",
        "warm-up and tracing (s)",
        "peak MB",
    ]
    return Grid("Every contender", header, rows)
