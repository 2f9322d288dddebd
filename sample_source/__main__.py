"""Rewrites the bundled sample from the facts and sentences in this folder: `python -m sample_source`."""

from pipeline.workspace.layout import SAMPLE
from sample_source.dialogs import dialog_files
from sample_source.graph import graph_files
from sample_source.pairs import pair_files


def sample_files() -> dict[str, str]:
    return graph_files() | dialog_files() | pair_files()


if __name__ == "__main__":
    for name, text in sample_files().items():
        (SAMPLE / name).write_text(text, "utf-8", newline="\n")
