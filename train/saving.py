"""How the three models are saved and loaded: a JSON configuration and safetensors weights in one folder."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from dialoom.core.errors import InputError
from dialoom.core.provenance import require_unchanged
from dialoom.core.writing import files_within


@dataclass(frozen=True)
class ModelFiles[Config: BaseModel]:
    """The files of one kind of model."""

    kind: str
    config_type: type[Config]
    config: str = "config.json"
    weights: str = "weights.safetensors"

    def save(self, folder: Path, config: Config, weights: Mapping[str, Tensor]) -> None:
        (folder / self.config).write_bytes(config.model_dump_json(indent=1).encode() + b"\n")
        write_tensors(folder / self.weights, halved(weights))

    @contextmanager
    def loading(self, folder: Path | str) -> Iterator[tuple[Config, dict[str, Tensor]]]:
        """Yield an unchanged model's configuration and weights. A fault in the block is the folder's."""
        folder = Path(folder)
        require_unchanged(folder, "Replace the damaged folder with a good copy, or run `dvc repro`.")
        if not (folder / self.config).is_file():
            raise InputError(
                f"{folder}: no {self.kind} is here. Give the folder of one, or run `dvc repro` to train one."
            )
        try:
            config = self.config_type.model_validate_json((folder / self.config).read_bytes())
            yield config, widened(load_file(folder / self.weights, backend="pread"))
        except InputError:
            raise
        except (ValueError, KeyError, RuntimeError, SafetensorError, FileNotFoundError) as error:
            cause = self.config if isinstance(error, ValidationError) else str(error).splitlines()[0]
            raise InputError(
                f"{folder}: damaged, or no {self.kind} of this dialoom version ({cause}). Copy or train it again."
            ) from None


def halved(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Float32 tensors as float16, whose three digits are all that a trained weight means."""
    largest = torch.finfo(torch.float16).max
    return {
        name: tensor.half() if tensor.dtype == torch.float32 and (tensor.abs() <= largest).all() else tensor
        for name, tensor in tensors.items()
    }


def widened(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Float16 tensors as float32, in which a CPU computes."""
    return {
        name: tensor.float() if tensor.dtype == torch.float16 else tensor for name, tensor in tensors.items()
    }


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    # Copies, because safetensors refuses tied weights. Its own `save_file` would hide a full disk's error number.
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    path.write_bytes(save(copies, metadata))


def copy_files(source: Path, folder: Path, names: Iterable[str] | None = None) -> None:
    """Copy the named files, or all. One by one, since copytree would wrap a full disk's error in its own."""
    for name in files_within(source) if names is None else names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)
