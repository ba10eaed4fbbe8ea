"""Runs ONNX graphs, with whole batches side by side on the processor's cores."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

MAX_THREADS = 8

type Arrays = dict[str, np.ndarray]


def open_session(graph: bytes, weights: Mapping[str, np.ndarray]) -> Any:
    """The graph names its weights and does not hold them; see `weight_slot`."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.enable_mem_pattern = False  # no two batches have one shape
    # A graph may point at files for more weights. This leaves it none to read.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    # The session copies them.
    arrays = [np.asarray(weight, order="C") for weight in weights.values()]
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays))
    options.add_external_initializers(list(weights), values)
    slower = ["SkipLayerNormFusion"]  # than the two operations that it replaces
    providers = ["CPUExecutionProvider"]
    try:
        return onnxruntime.InferenceSession(graph, options, providers, disabled_optimizers=slower)
    except Exception as error:  # its many kinds have no other base
        raise ValueError(f"ONNX Runtime refuses the graph: {error}"[:300]) from None


def weight_slot(name: str, weight: np.ndarray) -> Any:
    """An initialiser with the weight's shape and type, which `open_session` fills."""
    from onnx import TensorProto, helper

    kind = helper.np_dtype_to_tensor_dtype(weight.dtype)
    slot = TensorProto(name=name, dims=weight.shape, data_type=kind, data_location="EXTERNAL")
    slot.external_data.add(key="location", value="weights")
    return slot


def cores() -> int:
    return min(os.process_cpu_count() or 1, MAX_THREADS)


def side_by_side[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job]
) -> Iterator[Result]:
    """In the jobs' order. ONNX Runtime releases the interpreter, so threads are enough."""
    pool = ThreadPoolExecutor(cores())
    try:
        yield from pool.map(work, jobs, buffersize=4 * cores())
    finally:
        pool.shutdown(cancel_futures=True)
