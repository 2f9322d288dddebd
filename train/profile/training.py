"""Trains the profile chatbot from a release, in the paper's two phases."""

from collections import Counter
from pathlib import Path
from typing import Any

import torch

from corpus.profiles.spec import SLOT, ProfileSpec
from corpus.text.preparer import TextPreparer
from corpus.vectors.table import WordVectors
from dialoom.core.errors import InputError
from train.loop import Run, fit
from train.profile.mined import corpus_names
from train.profile.network import ProfileNetwork
from train.profile.ngrams import KnownNgrams
from train.profile.pair_stream import PairStream, count_words, row_groups
from train.profile.phrasing import PHRASING
from train.profile.pretraining import PairTask
from train.profile.settings import ProfileBotSettings
from train.profile.specialising import ProfileTask
from train.profile.storage import Model, save_model
from train.profile.vocabulary import Vocabulary

EXAMPLE_WEIGHT = 1000  # corpus occurrences that a word of the spec's replies counts for
LEAST_PROFILE_STEPS = 260
PROFILE_RATE_SHARE = 0.15  # of the learning rate, for the parts that the first phase has trained well


def train_profile_bot(
    release: Path, folder: Path, settings: ProfileBotSettings, run: Run | None = None
) -> dict[str, Any]:
    """Write a self-contained model to `folder`, and return figures about its training."""
    spec, preparer = ProfileSpec.load(release), TextPreparer.load(release)
    vocabulary = Vocabulary.build(list(spec.keys), _word_counts(release, spec, preparer), settings.vocabulary)
    train, valid = (PairStream(release, split, vocabulary, settings) for split in ("train", "valid"))
    pairs, reply_counts = train.count_reply_tokens()
    if not pairs:
        raise InputError(
            f"{release / 'pairs.parquet'}: no training pair has a reply of at most {settings.reply_tokens} tokens. "
            "Add pairs, or raise train_profile.reply_tokens."
        )

    torch.manual_seed(settings.seed)
    network = ProfileNetwork(vocabulary, settings)
    network.start_from_vectors(WordVectors.load(release))
    network.start_at_frequencies(reply_counts)
    first = PairTask(network, train, pairs, valid)
    fit(
        network,
        first,
        settings.model_copy(update={"epochs": first.epochs}),
        run,
        phase="pairs",
        cpu_bfloat16=True,
    )
    offered = sum(map(len, row_groups(release, "train")))
    figures: dict[str, Any] = {
        "rows_in": offered,
        "rows_out": pairs,
        "tokens": len(vocabulary),
        **first.validate(),
    }
    figures["dropped"] = {"reply_too_long_or_unknown_character": offered - pairs}

    if settings.variant != "seq2seq":
        steps = min(
            settings.profile_steps, max(LEAST_PROFILE_STEPS, first.epochs * first.steps_per_epoch // 4)
        )
        second = ProfileTask(network, release, spec, preparer, steps)
        once = settings.model_copy(update={"epochs": 1})
        (row,) = fit(
            network, second, once, run, phase="profile", groups=_profile_groups(network), cpu_bfloat16=True
        )
        figures |= {name: value for name, value in row.items() if name.startswith("valid")}
        figures["triples"] = sum(map(len, second.mined_frames.values()))
    ngrams = KnownNgrams.count(train.replies(), settings.known_ngrams)
    save_model(folder, Model(network, ngrams, corpus_names(release)), release)
    return figures


def _word_counts(release: Path, spec: ProfileSpec, preparer: TextPreparer) -> Counter[str]:
    """The corpus's words, with room made for those that the second phase must read or write."""
    counts = count_words(release)
    replies = [half for key in spec.keys.values() for answer in key.answers for half in answer.split(SLOT)]
    questions = [question for key in spec.keys.values() for question in key.questions + key.negatives]
    for texts, weight in ((replies + PHRASING.refusals, EXAMPLE_WEIGHT), (questions, 5)):
        counts.update({word: weight for words in preparer.segment(texts) for word in words})
    return counts


def _profile_groups(network: ProfileNetwork) -> list[dict[str, Any]]:
    trained = torch.nn.ModuleList([network.encoder, network.decoder])
    new = [*network.bidirectional.parameters(), *network.detector.parameters()]
    return [
        {"params": list(trained.parameters()), "lr": PROFILE_RATE_SHARE * network.settings.learning_rate},
        {"params": [parameter for parameter in new if parameter.requires_grad]},
    ]
