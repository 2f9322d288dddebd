"""An optional pretrained sentence encoder, kept frozen, and the texts that it is given."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from dialoom.core.errors import InputError
from train.devices import pick_device, reduced_precision
from train.loop import OnProgress, silently
from train.loop_settings import LoopSettings
from train.recommender.catalogue import Catalogue

MAX_TOKENS = 96
BATCH = 128
DESCRIBING_NEIGHBOURS = 10


class TextEncoder:
    """Mean-pooled, unit-length vectors from any Hugging Face encoder, given by hub name or folder."""

    def __init__(self, source: str | Path, settings: LoopSettings) -> None:
        try:
            from transformers import AutoModel, AutoTokenizer
            from transformers.utils import logging
        except ImportError:
            raise InputError(
                "text_encoder needs the transformers package. Run: pip install transformers"
            ) from None
        logging.disable_progress_bar()
        try:
            self.model = AutoModel.from_pretrained(source, use_safetensors=True, dtype=torch.float32).eval()
            self.tokenizer = AutoTokenizer.from_pretrained(source)
        except (OSError, ValueError) as error:
            raise InputError(
                f"text_encoder: cannot load '{source}': {str(error).splitlines()[0]} "
                "Give a model's hub name, or a folder with its safetensors weights and tokenizer."
            ) from None
        self.model.to(pick_device(settings.device), reduced_precision(settings, cpu_bfloat16=True))

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @torch.no_grad()
    def encode(self, texts: Sequence[str], on_progress: OnProgress = silently) -> np.ndarray:
        vectors = np.zeros((len(texts), self.model.config.hidden_size), np.float32)
        if not texts:
            return vectors
        tokens = self.tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS)["input_ids"]
        lengths = np.array([len(row) for row in tokens])
        # Texts of one length go together, so nothing is padded.
        done = 0
        for length in np.unique(lengths):
            same = np.flatnonzero(lengths == length)
            for rows in np.split(same, range(BATCH, len(same), BATCH)):
                ids = torch.tensor([tokens[row] for row in rows], device=self.model.device)
                pooled = self.model(ids).last_hidden_state.float().mean(1)
                vectors[rows] = torch.nn.functional.normalize(pooled).cpu().numpy()
                done += len(rows)
                on_progress(done, len(texts))
        return vectors


def item_texts(catalogue: Catalogue) -> list[str]:
    """Each item's title, and the labels of its best-connected neighbours."""
    degrees = np.diff(catalogue.neighbours.indptr)
    texts = []
    for title, entity in zip(catalogue.titles, catalogue.item_entities, strict=True):
        around = catalogue.around(entity)
        best = around[np.argsort(-degrees[around], kind="stable")[:DESCRIBING_NEIGHBOURS]]
        texts.append(", ".join([title, *(catalogue.labels[neighbour] for neighbour in best)]))
    return texts
