"""The files that the import's tasks hand to each other."""

from pathlib import Path
from uuid import uuid4

import pyarrow as pa


def write_part(table: pa.Table, path: Path) -> None:
    """Whole or not at all: a cluster may run a task again while another task reads its file."""
    draft = path.with_name(f"{path.name}.{uuid4().hex}")
    with pa.OSFile(str(draft), "wb") as sink, pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    draft.replace(path)


def read_part(path: Path) -> pa.Table:
    """Mapped, so that only the rows and columns in use take memory."""
    with pa.memory_map(str(path)) as source:
        return pa.ipc.open_file(source).read_all()
