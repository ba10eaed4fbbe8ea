"""The usual way to use an encoder: transformers on PyTorch, with all of it fine-tuned."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import UnavailableError
from absa_core.features.batching import prediction_batches, training_batches
from absa_core.tasks.records import Labelled

# transformers needs an older tokenizers than ours, so `make bench` installs the two apart.
FOLDER = Path(sys.prefix, "peer")
EPOCHS, BATCH, LEARNING_RATE, WARM_UP = 3, 32, 2e-5, 0.1


def import_transformers() -> Any:
    """In a process that has not used our tokenizers."""
    if not FOLDER.is_dir():
        raise UnavailableError(f"this suite needs: pip install --target {FOLDER} transformers")
    sys.path.insert(0, str(FOLDER))
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def has_bfloat16() -> bool:
    """It nearly doubles the speed on processors that have it, and is slow on the others."""
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "avx512_bf16" in flags.read_text()


def fine_tuned_labels(folder: Path, train: Labelled, test: Labelled) -> list[Any]:
    """On (sentence, target) pairs as BERT-SPC, in batches of similar length."""
    transformers = import_transformers()
    import torch

    torch.manual_seed(0)
    classes, labels = np.unique(train.labels, return_inverse=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    kind = transformers.AutoModelForSequenceClassification
    model = kind.from_pretrained(folder, num_labels=len(classes))
    train_pairs, test_pairs = (
        [tokenizer(r.text, r.target) for r in part.records] for part in (train, test)
    )

    def scores(pairs: list[Any], rows: np.ndarray) -> Any:
        with torch.autocast("cpu", enabled=has_bfloat16()):
            return model(**tokenizer.pad([pairs[r] for r in rows], return_tensors="pt")).logits

    random, lengths = np.random.default_rng(0), _lengths(train_pairs)
    batches = [rows for _ in range(EPOCHS) for rows in training_batches(lengths, BATCH, random)]
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    warm_up = math.ceil(WARM_UP * len(batches))
    schedule = transformers.get_cosine_schedule_with_warmup(optimizer, warm_up, len(batches))
    model.train()
    for rows in batches:
        found = scores(train_pairs, rows).float()
        torch.nn.functional.cross_entropy(found, torch.tensor(labels[rows])).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()

    model.eval()
    predicted = np.zeros(len(test), int)
    with torch.inference_mode():
        for rows in prediction_batches(_lengths(test_pairs)):
            predicted[rows] = scores(test_pairs, rows).argmax(-1).numpy()
    return classes[predicted].tolist()


def _lengths(pairs: list[Any]) -> np.ndarray:
    return np.array([len(pair["input_ids"]) for pair in pairs])
