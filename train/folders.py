"""What the three models' folders have in common."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import save
from torch import Tensor

from dialoom.core.errors import InputError
from dialoom.core.provenance import require_unchanged


def write_config(path: Path, config: BaseModel) -> None:
    path.write_bytes(config.model_dump_json(indent=1).encode() + b"\n")


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    # Copies, because safetensors refuses tied weights. Its own `save_file` would hide a full disk's error number.
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    path.write_bytes(save(copies, metadata))


@contextmanager
def reading_model(config: Path, kind: str) -> Iterator[bytes]:
    """Yield the content of an unchanged model's configuration file. A fault in the block is the folder's."""
    folder = config.parent
    require_unchanged(folder, "Replace the damaged folder with a good copy, or run `dvc repro`.")
    if not config.is_file():
        raise InputError(
            f"{folder}: no {kind} is here. Give the folder of one, or run `dvc repro` to train one."
        )
    try:
        yield config.read_bytes()
    except InputError:
        raise
    except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
        cause = config.name if isinstance(error, ValidationError) else str(error).splitlines()[0]
        raise InputError(
            f"{folder}: damaged, or no {kind} of this dialoom version ({cause}). Copy or train it again."
        ) from None
