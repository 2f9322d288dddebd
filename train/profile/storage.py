"""The model folder: weights, configuration, and the spec and text settings that chatting needs."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from corpus.errors import InputError
from corpus.profiles.spec import SPEC_FILE
from corpus.text.preparer import TextPreparer
from train.profile.network import ProfileNetwork
from train.profile.ngrams import KnownNgrams
from train.profile.settings import ProfileBotSettings
from train.profile.vocabulary import Vocabulary

FORMAT = 1
CONFIG, WEIGHTS, NGRAMS = "config.json", "weights.safetensors", "ngrams.safetensors"


class Model(NamedTuple):
    network: ProfileNetwork
    ngrams: KnownNgrams
    corpus_names: list[str]


def save_model(folder: Path, model: Model, release: Path) -> None:
    network = model.network
    config = {
        "format": FORMAT,
        "settings": network.settings.model_dump(mode="json"),
        "keys": network.vocabulary.keys,
        "corpus_names": model.corpus_names,
        "words": network.vocabulary.words,
    }
    (folder / CONFIG).write_bytes(json.dumps(config, ensure_ascii=False).encode() + b"\n")
    weights = {name: tensor.cpu().clone() for name, tensor in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(save(weights))
    (folder / NGRAMS).write_bytes(save({"codes": torch.from_numpy(model.ngrams.codes)}))
    for name in (SPEC_FILE, *TextPreparer.FILES):
        shutil.copyfile(release / name, folder / name)


def load_model(folder: Path) -> Model:
    """Ready to reply, on the CPU."""
    if not (folder / CONFIG).is_file():
        raise InputError(
            f"{folder}: no profile chatbot here. Run `dvc repro` or `dialoom train-profile` first."
        )
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        if config["format"] != FORMAT:
            raise ValueError(f"it has format {config['format']}, and this dialoom reads format {FORMAT}")
        settings = ProfileBotSettings(**config["settings"])
        network = ProfileNetwork(Vocabulary(config["keys"], config["words"]), settings)
        network.load_state_dict(load_file(folder / WEIGHTS))
        ngrams = KnownNgrams(load_file(folder / NGRAMS)["codes"].numpy(), settings.known_ngrams)
        return Model(network.eval(), ngrams, config["corpus_names"])
    except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{folder}: cannot read the model ({cause}). Copy it again, or retrain it."
        ) from None
