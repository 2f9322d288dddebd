"""Makes a workspace of ten times the real data's size, set to train briefly, for `benchmarks.interfaces`.

    python -m benchmarks.tenfold DATA WORKSPACE

ReDial's training dialogs are repeated under new ids. Generated triples and pairs are added to the real ones.
"""

import argparse
import json
import zipfile
from pathlib import Path

from benchmarks.generated_graph import write_dump
from benchmarks.pairs import write_generated
from pipeline.workspace.scaffold import Sources, create_workspace

COPIES, MORE_TRIPLES, MORE_PAIRS = 10, 1_760_000, 2_100_000
ONE_EPOCH = {
    "train_recommender": {"epochs": 1, "members": 1, "refit": False},
    "train_responder": {"epochs": 1},
    "train_profile": {"epochs": 1, "max_steps": 1000},  # its default is a number of steps at any size
}


def make_workspace(data: Path, folder: Path) -> None:
    redial = data / "redial" / "redial_dataset.zip"
    files = {"dialogs": [redial], "graph": [data / "dbpedia"], "pairs": [data / "weibo"]}
    create_workspace(folder, Sources(files, ONE_EPOCH))
    with zipfile.ZipFile(redial) as archive:
        dialogs = [json.loads(line) for line in archive.read("train_data.jsonl").splitlines()]
    with (folder / "data/dialogs/train_copies.jsonl").open("w") as file:
        for number, dialog in enumerate(dialogs * (COPIES - 1), 10**6):
            file.write(json.dumps(dialog | {"conversationId": str(number)}) + "\n")
    write_dump(folder / "data/graph/generated.nt", MORE_TRIPLES)
    write_generated(folder / "data/pairs/generated.tsv", MORE_PAIRS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workspace", type=Path)
    make_workspace(*vars(parser.parse_args()).values())
