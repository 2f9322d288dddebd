"""Trains the profile chatbot from a release: the paper's two phases, then the matcher."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch
from torch import Tensor, nn

from corpus.profiles.spec import SLOT, ProfileSpec
from corpus.text.preparer import TextPreparer
from corpus.vectors.table import WordVectors
from dialoom.core.errors import InputError
from train.loop import Curve, Run, best_epoch, fit
from train.profile.bot import Config, save_model
from train.profile.data import (
    VALIDATION_PAIRS,
    WINDOW_PAIRS,
    Pair,
    PairStream,
    choose_words,
    corpus_names,
    count_words,
    drop_some_posts,
    pair_texts,
    row_groups,
)
from train.profile.fine_tuning import FineTuningTask
from train.profile.first_weights import neighbour_vectors, start_at_frequencies, start_from_vectors
from train.profile.generation import KnownNgrams
from train.profile.network import Anchored, ProfileNetwork, mean_loss
from train.profile.settings import ProfileBotSettings
from train.profile.small_talk import LEARNING_RATE, Matcher, MatchingTask, reusable_pairs

ONE_DECODER = ("seq2seq", "value_only")
EXAMPLE_WEIGHT = 1000  # corpus occurrences that a word of the spec's replies counts for
LEAST_PROFILE_STEPS = 260
MUON = {"muon": True, "momentum": 0.9, "iterations": 3}
PROFILE_RATE_SHARE = 0.1  # of the learning rate, for the parts that the first phase has trained well


class PairBatch(NamedTuple):
    pairs: list[Pair]
    anchored: list[Anchored]  # the same replies, if the batch also trains the bidirectional decoder


class PairTask:
    """The first phase: all pairs, with the bidirectional decoder starting at a random token."""

    def __init__(self, network: ProfileNetwork, train: PairStream, pairs: int, valid: PairStream) -> None:
        self.network, self.train, self.settings = network, train, network.settings
        self.valid = valid.sample(VALIDATION_PAIRS, self.settings.seed)
        self.one_pass = math.ceil(pairs / self.settings.batch_size)
        self.steps = min(self.settings.epochs * self.one_pass, self.settings.max_steps)
        # max_steps shortens only the last epoch, so that no pair comes twice before all have come once.
        self.epochs = math.ceil(self.steps / self.one_pass)
        self.steps_per_epoch = math.ceil(self.steps / self.epochs)  # the mean, which paces the schedule

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterator[PairBatch]:
        steps = range(self.steps)[epoch * self.one_pass : (epoch + 1) * self.one_pass]
        for step, pairs in zip(steps, self.train.batches(self.settings.batch_size, rng), strict=False):
            anchored = []
            if step % self.settings.bidirectional_every == 0 and self.settings.variant not in ONE_DECODER:
                anchored = [Anchored.at(reply, int(rng.integers(len(reply)))) for _, reply in pairs]
            yield PairBatch(drop_some_posts(pairs), anchored)

    def loss(self, batch: PairBatch) -> Tensor:
        posts, replies = zip(*batch.pairs, strict=True)
        memory = self.network.encode(posts)
        loss = mean_loss(self.network.reply_log_likelihoods(memory, replies))
        if batch.anchored:
            loss += mean_loss(*self.network.bidirectional.log_likelihoods(memory, batch.anchored))
        return loss

    def validate(self) -> dict[str, float]:
        return {"valid_perplexity": self.network.perplexity(self.valid)} if self.valid else {}


def learn_pairs(task: PairTask, vectors: WordVectors, run: Run | None = None) -> Curve:
    """The first phase, from the first weights on."""
    network, settings = task.network, task.settings
    start_from_vectors(network, vectors, neighbour_vectors(task.train, settings.embedding))
    groups = _pair_groups(network)
    network.set_dropout(settings.dropout if task.epochs > 1 else 0)  # pairs seen once are not learnt by heart
    curve = fit(
        network, task, settings.model_copy(update={"epochs": task.epochs}), run, phase="pairs", groups=groups
    )
    network.set_dropout(settings.dropout)
    return curve


def train_profile_bot(
    release: Path, folder: Path, settings: ProfileBotSettings, run: Run | None = None
) -> dict[str, Any]:
    """Write a self-contained model to `folder`, and return figures about its training."""
    spec, preparer = ProfileSpec.load(release), TextPreparer.load(release)
    words = choose_words(_word_counts(release, spec, preparer), settings.vocabulary)
    torch.manual_seed(settings.seed)
    network = ProfileNetwork(list(spec.keys), words, settings)
    vocabulary = network.vocabulary
    train, valid = (PairStream(release, split, vocabulary, settings) for split in ("train", "valid"))
    pairs, reply_counts = train.count_reply_tokens()
    if not pairs:
        raise InputError(
            f"{release / 'pairs.parquet'}: no training pair has a reply of at most {settings.reply_tokens} tokens. "
            "Add pairs, or raise train_profile.reply_tokens."
        )

    start_at_frequencies(network, reply_counts)
    first = PairTask(network, train, pairs, valid)
    curve = learn_pairs(first, WordVectors.load(release), run)
    offered = sum(map(len, row_groups(release, "train")))
    personas = (
        len(pq.read_table(release / "pairs.parquet", columns=[], filters=pc.field("split") == "train"))
        - offered
    )
    figures: dict[str, Any] = {
        "rows_in": offered + personas,
        "rows_out": pairs,
        "tokens": len(vocabulary),
        **_validation_figures(curve[best_epoch(curve, maximise=False) - 1]),
    }
    figures["dropped"] = {
        "another_bots_persona": personas,
        "reply_too_long_or_unknown_character": offered - pairs,
    }

    known_runs = {}
    if settings.variant != "seq2seq":
        steps = min(settings.profile_steps, max(LEAST_PROFILE_STEPS, first.steps * 2 // 3))
        second = FineTuningTask(network, train, spec, preparer, steps)
        once = settings.model_copy(update={"epochs": 1})
        (row,) = fit(network, second, once, run, phase="profile", groups=_profile_groups(network))
        figures |= _validation_figures(row)
        known_runs = second.wordings.known_runs()
        figures["triples"] = sum(map(len, second.wordings.mined.values()))
    retrieval = None
    if settings.retrieval and settings.variant != "seq2seq":
        retrieval, found = _train_retrieval(release, settings, run)
        figures |= found
    ngrams = KnownNgrams.count(train.replies(), settings.known_ngrams)
    config = Config(
        settings=settings,
        keys=network.keys,
        corpus_names=corpus_names(release),
        words=words,
        known_runs=known_runs,
        retrieves=retrieval is not None,
    )
    save_model(folder, release, config, network, ngrams, retrieval)
    return figures


def _train_retrieval(
    release: Path, settings: ProfileBotSettings, run: Run | None
) -> tuple[tuple[Matcher, pa.Table] | None, dict[str, float]]:
    """The matcher and the pairs to retrieve from, unless there are none, and figures about them."""
    texts = pair_texts(release, "train", WINDOW_PAIRS)
    pairs = reusable_pairs(*texts)
    if not len(pairs):
        return None, {"retrievable_pairs": 0}
    torch.manual_seed(settings.seed)
    matcher = Matcher()
    task = MatchingTask(matcher, texts, pair_texts(release, "valid", VALIDATION_PAIRS))
    once = settings.model_copy(update={"epochs": 1, "learning_rate": LEARNING_RATE, "clip": 0})
    (row,) = fit(matcher, task, once, run, phase="matcher")
    return (matcher, pairs), {"retrievable_pairs": len(pairs), **_validation_figures(row)}


def _validation_figures(row: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in row.items() if name.startswith("valid")}


def _word_counts(release: Path, spec: ProfileSpec, preparer: TextPreparer) -> Counter[str]:
    """The corpus's words, with room made for those that the second phase must read or write."""
    counts = count_words(release)
    replies = [half for key in spec.keys.values() for answer in key.answers for half in answer.split(SLOT)]
    questions = [question for key in spec.keys.values() for question in key.questions + key.negatives]
    for texts, weight in ((replies, EXAMPLE_WEIGHT), (questions, 5)):
        counts.update({word: weight for words in preparer.segment(texts) for word in words})
    return counts


def _pair_groups(network: ProfileNetwork) -> list[dict[str, Any]]:
    """Muon trains the layers' matrices, and Adam the embeddings, biases and gates."""
    weights = dict(nn.ModuleList([network.encoder.gru, *network.decoders]).named_parameters())
    names = [
        name for name, weight in weights.items() if weight.ndim == 2 and not re.search("embedding|gate", name)
    ]
    matrices = [weights.pop(name) for name in names]
    return [
        {"params": [weight for weight in weights.values() if weight.requires_grad]},
        {"params": matrices, **MUON},
    ]


def _profile_groups(network: ProfileNetwork) -> list[dict[str, Any]]:
    trained = nn.ModuleList([network.encoder, network.decoder])
    new = nn.ModuleList([network.bidirectional, network.detector])
    return [
        {"params": list(trained.parameters()), "lr": PROFILE_RATE_SHARE * network.settings.learning_rate},
        {"params": [weight for weight in new.parameters() if weight.requires_grad]},
    ]
