"""The model folder: weights, configuration, and the spec and text settings that chatting needs."""

import shutil
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from pydantic import BaseModel
from safetensors.torch import load_file

from corpus.profiles.spec import SPEC_FILE
from corpus.text.preparer import TextPreparer
from train.folders import reading_model, write_config, write_tensors
from train.profile.network import ProfileNetwork
from train.profile.ngrams import KnownNgrams
from train.profile.settings import ProfileBotSettings
from train.profile.vocabulary import Vocabulary

CONFIG, WEIGHTS, NGRAMS = "config.json", "weights.safetensors", "ngrams.safetensors"


class Config(BaseModel, frozen=True):
    format: Literal[1] = 1
    settings: ProfileBotSettings
    keys: list[str]
    corpus_names: list[str]
    words: list[str]


class Model(NamedTuple):
    network: ProfileNetwork
    ngrams: KnownNgrams
    corpus_names: list[str]


def save_model(folder: Path, model: Model, release: Path) -> None:
    network, vocabulary = model.network, model.network.vocabulary
    config = Config(
        settings=network.settings,
        keys=vocabulary.keys,
        corpus_names=model.corpus_names,
        words=vocabulary.words,
    )
    write_config(folder / CONFIG, config)
    write_tensors(folder / WEIGHTS, network.state_dict())
    write_tensors(folder / NGRAMS, {"codes": torch.from_numpy(model.ngrams.codes)})
    for name in (SPEC_FILE, *TextPreparer.FILES):
        shutil.copyfile(release / name, folder / name)


def load_model(folder: Path) -> Model:
    """Ready to reply, on the CPU."""
    with reading_model(folder / CONFIG, "profile chatbot") as written:
        config = Config.model_validate_json(written)
        network = ProfileNetwork(Vocabulary(config.keys, config.words), config.settings)
        network.load_state_dict(load_file(folder / WEIGHTS))
        ngrams = KnownNgrams(load_file(folder / NGRAMS)["codes"].numpy(), config.settings.known_ngrams)
    return Model(network.eval(), ngrams, config.corpus_names)
