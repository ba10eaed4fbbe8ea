"""One layer of a BERT-like encoder (Devlin et al. 2019), for ONNX to run and for Keras to train."""

from typing import Any, Protocol

QUERY_KEY_VALUE = "attention.self"  # three products of one input, which run as one


class Operations(Protocol):
    """A name is that of the weights, as `EncoderWeights` has them."""

    def dense(self, x: Any, name: str, after_gelu: bool = False) -> Any: ...

    def attention(self, query_key_value: Any) -> Any: ...

    def gelu(self, x: Any) -> Any: ...

    def added_and_normalised(self, x: Any, y: Any, name: str) -> Any: ...


def encoder_layer(do: Operations, h: Any, number: int) -> Any:
    """From the states (windows, length, features) to the next. `number` counts from 0."""
    layer = f"encoder.layer.{number}"
    mixed = do.attention(do.dense(h, f"{layer}.{QUERY_KEY_VALUE}"))
    attended = do.dense(mixed, f"{layer}.attention.output.dense")
    h = do.added_and_normalised(h, attended, f"{layer}.attention.output")
    wide = do.gelu(do.dense(h, f"{layer}.intermediate.dense"))
    narrow = do.dense(wide, f"{layer}.output.dense", after_gelu=True)
    return do.added_and_normalised(h, narrow, f"{layer}.output")
