"""Word vectors in context, from a pretrained encoder."""

from absa_core.features.encoders.encoder import Encoder, encoder_source

__all__ = ["Encoder", "encoder_source"]
