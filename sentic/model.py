"""Sentic LSTM: a commonsense BiLSTM, attention over the target, then over the sentence."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import (
    AttentionPooling,
    LSTMCell,
    Recurrence,
    Tensor,
    masked_softmax,
    mean_weights,
    weighted_sum,
)
from absa_core.network import Inputs, Network
from sentic.cells import RecallCell, SenticCell
from sentic.layers import AspectAttention, AspectClassifier
from sentic.settings import SenticSettings

MEMORY_HOPS = 4


@keras.saving.register_keras_serializable("absa_lab")
class SenticModel(Network):
    """Besides `Network`'s inputs it takes `target` (batch, time), True at every mention, and
    `concepts` (distinct words, 4, concept features), padded with zeros.
    """

    settings_type = SenticSettings

    def make_layers(self) -> None:
        s = self.settings
        aspects, classes = self.score_shape
        if s.target_attention:
            self.target_attention = AttentionPooling(s.attention_units, name="target_attention")
        if s.sentence_attention == "aspect":
            self.sentence_attention = AspectAttention(aspects, s.attention_units, name="sentence")
            self.classifier = AspectClassifier(classes, name="classifier")
        else:  # all aspects share one summary, so each needs weights of its own
            self.classifier = keras.layers.Dense(aspects * classes, name="classifier")
        if s.sentence_attention == "memory":
            self.sentence_attention = AspectAttention(1, s.attention_units, name="sentence")
            self.hop = keras.layers.Dense(2 * s.units, name="hop")

    def build(self, inputs_shape: dict[str, Any]) -> None:
        s = self.settings
        concept_size = inputs_shape["concepts"][-1] if s.knowledge != "none" else 0
        cells = {"sentic": SenticCell, "recall": RecallCell}
        cell = cells[s.knowledge](s.units, concept_size) if s.knowledge in cells else None
        self.lstm = Recurrence(cell or LSTMCell(s.units), name="lstm")
        if s.knowledge == "attention":
            self.concept_query = keras.layers.Dense(concept_size, name="concept_query")

    def forward(self, inputs: Inputs, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        mask, target = inputs["mask"], inputs["target"]
        inputs = {**inputs, "vectors": self._with_concepts(inputs)}
        h = self.read(self.lstm, inputs, training)  # (batch, time, 2 units)

        # v_t = H' softmax(W2 tanh(W1 H')), where H' is the states at the target's words
        if self.settings.target_attention:
            v_t, alpha = self.target_attention(h, mask=target)
        else:
            alpha = mean_weights(target, h.dtype)
            v_t = weighted_sum(alpha, h)

        if self.settings.sentence_attention == "aspect":
            summaries, beta = self.sentence_attention(h, v_t, mask=mask)
            scores = self.classifier(self.dropout(summaries, training=training))
            return scores, {"target": alpha, "aspects": beta}
        return self._baseline_scores(h, v_t, mask, training), {"target": alpha}

    def _with_concepts(self, inputs: Inputs) -> Tensor:
        """[x ; mu] for each distinct word."""
        x = inputs["vectors"]
        if self.settings.knowledge == "none":
            return x
        concepts = inputs["concepts"]
        present = ops.max(ops.abs(concepts), axis=-1) > 0
        if self.settings.knowledge == "attention":
            scores = ops.einsum("wkf,wf->wk", concepts, self.concept_query(x))
            weights = masked_softmax(scores, present)
        else:  # mu = the mean of the word's concepts; zero if there is none
            weights = mean_weights(present, x.dtype)
        return ops.concatenate([x, weighted_sum(weights, concepts)], axis=-1)

    def _baseline_scores(self, h: Tensor, v_t: Tensor, mask: Tensor, training: bool) -> Tensor:
        if self.settings.sentence_attention == "memory":
            for _ in range(MEMORY_HOPS):
                v_t = self.sentence_attention(h, v_t, mask=mask)[0][:, 0] + self.hop(v_t)
        scores = self.classifier(self.dropout(v_t, training=training))
        return ops.reshape(scores, (-1, *self.score_shape))
