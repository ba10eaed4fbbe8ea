"""The papers' equations in plain NumPy, one unpadded text at a time."""

import numpy as np
from scipy.special import expit, softmax


def weights_of(layer):
    return {weight.name: weight.numpy().astype(float) for weight in layer.weights}


def lstm(w, words):
    h = c = np.zeros(len(w["recurrent_kernel"]))
    for x in words:
        i, f, g, o = np.split(x @ w["kernel"] + h @ w["recurrent_kernel"] + w["bias"], 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
        yield h


def sentic(w, words, recall=False):
    units, size = len(w["recurrent_kernel"]), len(w["kernel"])
    W = np.vstack([w["kernel"][:, : 4 * units], w["recurrent_kernel"][:, : 4 * units], w["W_mu"]])
    W_C = np.vstack([w["kernel"][:, 4 * units :], w["recurrent_kernel"][:, 4 * units :]])
    h = c = np.zeros(units)
    for x, mu in zip(words[:, :size], words[:, size:], strict=True):
        i, f, o, o_c = np.split(expit(np.r_[x, h, mu] @ W + w["bias"][: 4 * units]), 4)
        c = f * c + i * np.tanh(np.r_[x, h] @ W_C + w["bias"][4 * units :])
        knowledge = o_c * np.tanh(mu @ w["W_c"])
        c = c + knowledge if recall else c
        h = o * np.tanh(c) + (0 if recall else knowledge)
        yield h


def recall(w, words):
    units, size = len(w["recurrent_kernel"]), len(w["kernel"])
    W, b = np.split(np.vstack([w["kernel"], w["recurrent_kernel"]]), 5, 1), np.split(w["bias"], 5)
    h = c = np.zeros(units)
    for x, mu in zip(words[:, :size], words[:, size:], strict=True):
        i, f, o = (expit(np.r_[x, h] @ W[gate] + b[gate]) for gate in range(3))
        r = expit(np.r_[x, h, c, mu] @ np.vstack([W[3], w["W_r"]]) + b[3])
        c = f * c + i * np.tanh(np.r_[x, h] @ W[4] + b[4]) + r * np.tanh(mu @ w["W_c"])
        h = o * np.tanh(c)
        yield h


def self_attention(w, x, heads, c, k, pattern):
    """Forms the whole n-by-n matrix and masks it. Returns the output and the weights."""
    distance = abs(np.arange(len(x))[:, None] - np.arange(len(x)))
    local, strided = distance <= c, distance % k == 0
    outputs, weights = [], []
    split = (np.split(x @ w[name], heads, axis=1) for name in ("W_Q", "W_K", "W_V"))
    for head, (Q, K, V) in enumerate(zip(*split, strict=True)):
        allowed = {
            "sparse": local | strided,
            "local": local,
            "strided": strided,
            "dense": distance >= 0,
            "per-head": strided if head % 2 else local,
        }[pattern]
        weights.append(softmax(np.where(allowed, Q @ K.T / np.sqrt(Q.shape[1]), -np.inf), axis=1))
        outputs.append(weights[-1] @ V)
    return np.hstack(outputs) @ w["W_O"], np.array(weights)


def bilinear(layer, h, query):
    w = weights_of(layer)
    if not len(h):
        return np.zeros(h.shape[1])
    return softmax([np.tanh(h_i @ w["W"] @ query + w["b"]) for h_i in h]) @ h


def rotatory(layer, left, target, right):
    r_l, r_t, r_r = (h.sum(axis=0) / max(len(h), 1) for h in (left, target, right))
    if layer.rotation == "none":
        return np.r_[r_l, r_t, r_r]
    if layer.rotation == "contexts-only":
        return np.r_[bilinear(layer.left, left, r_t), r_t, bilinear(layer.right, right, r_t)]
    r_tl = r_tr = r_t
    for _ in range(layer.hops):
        if layer.rotation == "full":
            r_l, r_r = bilinear(layer.left, left, r_tl), bilinear(layer.right, right, r_tr)
        r_tl = bilinear(layer.target_left, target, r_l)
        r_tr = bilinear(layer.target_right, target, r_r)
        if layer.rotation == "reversed":
            r_l, r_r = bilinear(layer.left, left, r_tl), bilinear(layer.right, right, r_tr)
    return np.r_[r_l, r_tl, r_tr, r_r]


def target_attention(w, states):
    return softmax((np.tanh(states @ w["W1"]) @ w["W2"])[:, 0]) @ states


def aspect_attention(w, h, v_t):
    W_m = np.vstack([w["W_h"], w["W_t"]])
    return np.array(
        [softmax([v_a @ np.tanh(np.r_[h_i, v_t] @ W_m) for h_i in h]) @ h for v_a in w["v_a"].T]
    )
