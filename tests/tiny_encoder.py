"""A three-layer BERT with random weights in the hub's layout, and the same model in NumPy."""

import json
import shutil
import string

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf

SIZE, HEADS, DEPTH, LONGEST = 16, 2, 3, 128
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def write_encoder(folder, words):
    """Its vocabulary is the words, and single characters to spell any other."""
    letters = string.ascii_lowercase + string.digits
    spelling = [*letters, *string.punctuation, *(f"##{letter}" for letter in letters)]
    vocabulary = list(dict.fromkeys([*SPECIAL, *spelling, *sorted(words)]))
    folder.mkdir(exist_ok=True)
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": token, "special": True, **flags}
            for number, token in enumerate(SPECIAL)
        ],
        "normalizer": {"type": "BertNormalizer", "strip_accents": None}
        | dict.fromkeys(["clean_text", "handle_chinese_chars", "lowercase"], True),
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(vocabulary)},
        },
    }
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "num_hidden_layers": DEPTH,
        "num_attention_heads": HEADS,
        "hidden_size": SIZE,
        "intermediate_size": SIZE,
        "max_position_embeddings": LONGEST,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps(config))

    random = np.random.default_rng(0)
    rows = {"word": len(vocabulary), "position": LONGEST, "token_type": 2}
    weights = {
        f"embeddings.{name}_embeddings.weight": random.normal(size=(count, SIZE))
        * (1 if name == "word" else 0.2)
        for name, count in rows.items()
    }
    norms, products = ["embeddings"], ["pooler.dense"]
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        products += [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
        products += [f"{layer}.{n}.dense" for n in ("attention.output", "intermediate", "output")]
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = random.normal(1, 0.1, SIZE)
        weights[f"{name}.LayerNorm.bias"] = random.normal(0, 0.1, SIZE)
    for name in products:
        weights[f"{name}.weight"] = random.normal(0, 0.15, (SIZE, SIZE))
        weights[f"{name}.bias"] = random.normal(0, 0.1, SIZE)
    save_file({n: w.astype(np.float32) for n, w in weights.items()}, folder / "model.safetensors")
    return folder


_DISTILLED = {
    "encoder.layer": "transformer.layer",
    **{f"self.{name}": f"{name[0]}_lin" for name in ("query", "key", "value")},
    "attention.output.dense": "attention.out_lin",
    "attention.output.LayerNorm": "sa_layer_norm",
    "intermediate.dense": "ffn.lin1",
    "output.dense": "ffn.lin2",
    "output.LayerNorm": "output_layer_norm",
}


def as_kind(bert, folder, kind, prefixed):
    """The same function, with no pooler, under the names that `kind` has on the hub."""
    shutil.copytree(bert, folder)
    config = json.loads((bert / "config.json").read_text()) | {"model_type": kind}
    w = {n: w for n, w in load_file(bert / "model.safetensors").items() if "pooler" not in n}
    positions, types = (f"embeddings.{n}_embeddings.weight" for n in ("position", "token_type"))
    if "roberta" in kind:  # which counts positions from 2, and has one type of token
        w[positions], w[types] = np.pad(w[positions], ((2, 0), (0, 0))), w[types][:1]
        config |= {"max_position_embeddings": LONGEST + 2, "hidden_dropout_prob": 0.1}
    if kind == "distilbert":
        w[positions] = w[positions] + w.pop(types)[0]
        for old, new in _DISTILLED.items():
            w = {name.replace(old, new): weight for name, weight in w.items()}
        config |= {"n_layers": config.pop("num_hidden_layers"), "n_heads": HEADS}
        config |= {"dim": SIZE, "hidden_dim": SIZE, "dropout": 0.1}
    prefix = f"{kind.removeprefix('xlm-')}." * prefixed
    save_file({prefix + name: weight for name, weight in w.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def write_sentencepiece(path, pieces):
    """A tokenizer like XLM-RoBERTa's. The pieces are numbered from 4."""
    special = ["<s>", "</s>", "<unk>", "<mask>"]
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [
                {"type": "WhitespaceSplit"},
                {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True},
            ],
        },
        "post_processor": {"type": "BertProcessing", "sep": ["</s>", 1], "cls": ["<s>", 0]},
        "model": {"type": "Unigram", "unk_id": 2, "vocab": [[p, -1.0] for p in special + pieces]},
    }
    path.write_text(json.dumps(tokenizer))
    return path


def states(folder, pieces):
    """(layers, pieces, features), by the equations of Devlin et al. 2019."""
    w = load_file(folder / "model.safetensors")
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    h = w["embeddings.word_embeddings.weight"][[vocabulary[piece] for piece in pieces]]
    h = h + w["embeddings.position_embeddings.weight"][: len(pieces)]
    h = norm(h + w["embeddings.token_type_embeddings.weight"][0], "embeddings")
    found = []
    for layer in (f"encoder.layer.{number}" for number in range(DEPTH)):
        q, k, v = (
            dense(h, f"{layer}.attention.self.{name}").reshape(len(h), HEADS, -1)
            for name in ("query", "key", "value")
        )
        scores = np.exp(np.einsum("ahf,bhf->hab", q, k) / np.sqrt(SIZE / HEADS))
        mixed = np.einsum("hab,bhf->ahf", scores / scores.sum(-1, keepdims=True), v)
        attended = dense(mixed.reshape(h.shape), f"{layer}.attention.output.dense")
        h = norm(h + attended, f"{layer}.attention.output")
        x = dense(h, f"{layer}.intermediate.dense")
        x = x / 2 * (1 + erf(x / np.sqrt(2)))
        h = norm(h + dense(x, f"{layer}.output.dense"), f"{layer}.output")
        found.append(h)
    return np.array(found)
