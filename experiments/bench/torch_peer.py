"""The three models in PyTorch, with fused Adam and fused attention."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from experiments.bench.workloads import Work


def _softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(~mask, -1e9).softmax(-1) * mask


def _pool(weights: Tensor, h: Tensor) -> Tensor:
    return (weights[:, None] @ h)[:, 0]


def _mean(h: Tensor, mask: Tensor) -> Tensor:
    return _pool(mask / mask.sum(1, keepdim=True).clamp(min=1), h)


class _Packed(nn.Module):
    """The usual way. It skips padding, but cannot use oneDNN's fused LSTM."""

    def __init__(self, size: int, units: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, units, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        packed = pack_padded_sequence(x, mask.sum(1).clamp(min=1), True, enforce_sorted=False)
        return pad_packed_sequence(self.lstm(packed)[0], True, total_length=x.shape[1])[0]


class _Reversing(nn.Module):
    """Two padded one-way passes, with each row reversed for the second. It is exact, too."""

    def __init__(self, forwards: nn.Module, backwards: nn.Module) -> None:
        super().__init__()
        self.forwards, self.backwards = forwards, backwards

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        batch, time = mask.shape
        order = (mask.sum(1, keepdim=True) - 1 - torch.arange(time)) % time
        order = (order + torch.arange(batch)[:, None] * time).flatten()

        def reverse(y: Tensor) -> Tensor:
            return y.flatten(0, 1).index_select(0, order).view(batch, time, -1)

        return torch.cat([self.forwards(x)[0], reverse(self.backwards(reverse(x))[0])], -1)


class _SenticLSTM(nn.Module):
    def __init__(self, size: int, units: int) -> None:
        super().__init__()
        self.gates, self.candidate = nn.Linear(size, 4 * units), nn.Linear(size - 100, units)
        self.knowledge = nn.Linear(100, units, bias=False)
        self.recurrent = nn.Parameter(nn.init.orthogonal_(torch.empty(units, 5 * units)))

    def forward(self, x: Tensor) -> tuple[Tensor]:
        units = len(self.recurrent)
        projected = torch.cat([self.gates(x), self.candidate(x[..., :-100])], -1)
        knowledge = self.knowledge(x[..., -100:]).tanh()
        h = c = x.new_zeros(len(x), units)
        states = []
        for z, known in zip(projected.unbind(1), knowledge.unbind(1), strict=True):
            gates, candidate = torch.addmm(z, h, self.recurrent).split(4 * units, -1)
            i, f, o, o_c = gates.sigmoid().chunk(4, -1)
            c = f * c + i * candidate.tanh()
            h = o * c.tanh() + o_c * known
            states.append(h)
        return (torch.stack(states, 1),)


class _Peer(nn.Module):
    def __init__(self, settings: Any, table: np.ndarray, style: str) -> None:
        super().__init__()
        self.s, self.style, self.shape = settings, style, settings.task_.shape
        self.size, self.width = table.shape[1], 2 * settings.units
        self.embedding = nn.Embedding.from_pretrained(torch.tensor(table))
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.dropout = nn.Dropout(settings.dropout)
        self.pushes, self.words_read = torch.zeros(table.shape), list[tuple[Tensor, Tensor]]()
        self.make_layers()

    def bilstm(self) -> nn.Module:
        if self.style == "packed":
            return _Packed(self.size, self.s.units)
        return _Reversing(*(nn.LSTM(self.size, self.s.units, batch_first=True) for _ in range(2)))

    def read(self, lstm: nn.Module, words: Tensor) -> Tensor:
        x = self.embedding(words)
        if self.training and self.s.adversarial:
            self.words_read.append((words, x.requires_grad_()))
            x = x + self.pushes[words]
        return lstm(self.input_dropout(x), words > 0)

    @torch.no_grad()
    def renew_pushes(self) -> None:
        """Adversarial training as ours has it: in one pass, from a table of pushes."""
        while self.words_read:
            words, x = self.words_read.pop()
            size = self.s.adversarial * x.norm(dim=-1, keepdim=True)
            self.pushes[words] = size * nn.functional.normalize(x.grad, dim=-1)


class CBSA(_Peer):
    def make_layers(self) -> None:
        self.lstm = self.bilstm()
        self.qkv = nn.Linear(self.width, 3 * self.width, bias=False)
        self.output = nn.Linear(self.width, self.width, bias=False)
        self.classifier = nn.Linear(self.width, self.shape[0])

    def forward(self, words: Tensor) -> Tensor:
        places = torch.arange(words.shape[1])
        distance = (places[:, None] - places).abs()
        allowed = ((distance <= self.s.c) | (distance % self.s.k == 0)) & (words > 0)[:, None, None]
        qkv = self.qkv(self.read(self.lstm, words)).view(*words.shape, 3, self.s.heads, -1)
        q, k, v = qkv.permute(2, 0, 3, 1, 4).unbind()
        heads = nn.functional.scaled_dot_product_attention(q, k, v, allowed)
        attended = self.output(heads.transpose(1, 2).flatten(2))
        return self.classifier(self.dropout(_mean(attended, words > 0)))


class LCRRot(_Peer):
    def make_layers(self) -> None:
        self.lstms = nn.ModuleList(self.bilstm() for _ in range(3))
        self.bilinear = nn.ModuleList(nn.Linear(self.width, self.width, False) for _ in range(4))
        self.biases = nn.Parameter(torch.zeros(4))
        self.classifier = nn.Linear(4 * self.width, self.shape[0])

    def forward(self, *parts: Tensor) -> Tensor:
        h = [self.read(lstm, words) for lstm, words in zip(self.lstms, parts, strict=True)]

        def attend(number: int, part: int, query: Tensor) -> Tensor:
            scores = (h[part] @ self.bilinear[number](query)[..., None])[..., 0]
            return _pool(_softmax((scores + self.biases[number]).tanh(), parts[part] > 0), h[part])

        target = _mean(h[1], parts[1] > 0)
        left, right = attend(0, 0, target), attend(1, 2, target)
        v = torch.cat([left, attend(2, 1, left), attend(3, 1, right), right], -1)
        return self.classifier(self.dropout(v))


class Sentic(_Peer):
    def make_layers(self) -> None:
        self.lstm = _Reversing(*(_SenticLSTM(self.size, self.s.units) for _ in range(2)))
        n, (aspects, classes) = self.s.attention_units, self.shape
        shapes = [(self.width, n), (n, 1), (self.width, n), (self.width, n), (n, aspects)]
        self.dense = nn.ModuleList(nn.Linear(*shape, bias=False) for shape in shapes)
        self.classifier = nn.Linear(self.width, classes, bias=False)
        self.bias = nn.Parameter(torch.zeros(self.shape))

    def forward(self, words: Tensor, target: Tensor) -> Tensor:
        w1, w2, w_h, w_t, v_a = self.dense
        h = self.read(self.lstm, words)
        v_t = _pool(_softmax(w2(w1(h).tanh())[..., 0], target > 0), h)
        beta = _softmax(v_a((w_h(h) + w_t(v_t)[:, None]).tanh()).mT, (words > 0)[:, None])
        return self.classifier(self.dropout(beta @ h)) + self.bias


class Contender:
    """`style` is "packed" or "padded"."""

    def __init__(self, work: Work, style: str) -> None:
        kind = {"cbsa": CBSA, "lcr_rot": LCRRot, "sentic": Sentic}[work.model]
        self.work, self.model = work, kind(work.estimator, work.table(), style)
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.Adam(weights, work.estimator.learning_rate, fused=True)
        self.parameters = sum(weight.numel() for weight in weights)

    def scores(self, texts: np.ndarray) -> Tensor:
        return self.model(*map(torch.from_numpy, self.work.peer_inputs(texts)))

    def train(self, batches: list[np.ndarray]) -> None:
        self.model.train()
        for texts in batches:
            labels = torch.from_numpy(self.work.labels[texts]).long().flatten()
            self.optimizer.zero_grad()
            nn.functional.cross_entropy(self.scores(texts).flatten(0, -2), labels).backward()
            self.optimizer.step()
            self.model.renew_pushes()
        self.predict(self.work.held_batches)

    def predict(self, batches: list[np.ndarray] | None = None) -> None:
        self.model.eval()
        with torch.inference_mode():
            for texts in batches or self.work.prediction_batches:
                self.scores(texts).numpy()

    def predict_raw_text(self) -> None:
        self.work.encode_raw_text()
        self.predict()
