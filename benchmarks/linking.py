"""Linking messages, against a bare spaCy PhraseMatcher loop over the same names."""

import json
import random
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import pyarrow.parquet as pq
import spacy
from spacy.matcher import PhraseMatcher

from benchmarks.harness import Result, main, seconds
from kg.iri import DBO, DBR
from kg.languages.english import EVERYDAY_WORDS
from kg.linking.build import link_messages
from kg.linking.linker import Linker
from pipeline.execution.cluster import dask_scheduler
from pipeline.execution.subcommand import subcommand
from pipeline.stages import import_dialogs, import_graph, link_entities
from pipeline.workspace.params import Params

# ReDial's sizes, and its shares of messages that hold a mark, a genre, a person and a typed title.
FILMS, PEOPLE, DIALOGS, TURNS = 7_000, 40_000, 11_400, 18
MARKED, GENRE, PERSON, TITLE = 0.33, 0.1, 0.05, 0.015


def generate(folder: Path) -> tuple[Path, Path]:
    """Dialogs of everyday words with Zipf frequencies, and a graph of made-up films and people."""
    rng = random.Random(0)
    common = EVERYDAY_WORDS.read_text("utf-8").split()
    rng.shuffle(common)
    syllables = [first + second for first in "bdfghklmnprstvz" for second in ("a", "el", "i", "on", "ur")]
    rare = ["".join(rng.choices(syllables, k=rng.randint(2, 3))) for _ in range(30_000)]
    words = common + rare[:10_000]
    zipf = list(accumulate(rank**-1.2 for rank in range(2, len(words) + 2)))
    titles = [" ".join(rng.choices(words[:3_000], k=rng.randint(1, 4))).title() for _ in range(FILMS)]
    people = [f"{rng.choice(rare[-3_000:])} {rng.choice(rare[10_000:])}".title() for _ in range(PEOPLE)]

    def message() -> str:
        text = rng.choices(words, cum_weights=zipf, k=rng.randint(2, 15))
        film, person = (int(size ** rng.random()) - 1 for size in (FILMS, PEOPLE))
        names = (f"@{film}", rng.choice(["comedy", "sci fi", "horror"]), people[person], titles[film])
        for share, name in zip((MARKED, GENRE, PERSON, TITLE), names, strict=True):
            if rng.random() < share:
                text.insert(rng.randrange(len(text)), name if rng.random() < 0.7 else name.lower())
        return " ".join(text) + rng.choice(["", ".", "?"])

    dialogs, graph = folder / "dialogs", folder / "graph.nt"
    dialogs.mkdir()
    rows = (f"{number},{title},{1950 + number % 70}\n" for number, title in enumerate(titles))
    (dialogs / "catalogue.csv").write_text("item_id,title,year\n" + "".join(rows))
    with (dialogs / "dialogs.jsonl").open("w") as file:
        for _ in range(DIALOGS):
            turns = [
                {"role": ("seeker", "recommender")[turn % 2], "text": message()} for turn in range(TURNS)
            ]
            file.write(json.dumps({"turns": turns}) + "\n")
    with graph.open("w") as file:
        for number, person in enumerate(people):
            film = f"{titles[number % FILMS]} ({1950 + number % FILMS % 70} film)"
            file.write(
                f"<{DBR}{film.replace(' ', '_')}> <{DBO}starring> <{DBR}{person.replace(' ', '_')}> .\n"
            )
    return dialogs, graph


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    dialogs, graph = (data / "redial" / "redial_dataset.zip", data / "dbpedia") if data else generate(scratch)
    imported, triples, links = scratch / "imported", scratch / "triples", scratch / "links"
    import_dialogs.run([dialogs], out=imported)
    import_graph.run([graph], out=triples)
    stage = seconds(lambda: link_entities.run(imported, triples, out=links))
    messages = pq.read_table(imported / "messages.parquet")
    texts = messages["text"].to_pylist()

    start = time.perf_counter()
    nlp = spacy.blank("en")
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    matcher.add(
        "NAME", list(map(nlp.make_doc, pq.read_table(links / "linker_names.parquet")["words"].to_pylist()))
    )
    peer_setup = time.perf_counter() - start
    peer = seconds(lambda: sum(len(matcher(nlp.make_doc(text))) for text in texts))
    linker = Linker.load(links)

    @subcommand
    def as_the_stage_does() -> None:
        with dask_scheduler(Params(), "Linking", python_bound=True):
            link_messages(linker, messages)

    ours = seconds(as_the_stage_does)

    peer_name = "spaCy PhraseMatcher loop"
    count = len(texts)
    yield Result(f"Linking {count:,} messages", "messages/s", count / ours, peer_name, count / peer, False)
    yield Result(
        "Loading the linker", "s", seconds(lambda: Linker.load(links)), "building the matcher", peer_setup
    )
    yield Result("link-entities, with the catalogue and learning from the dialogs", "s", stage)


if __name__ == "__main__":
    main(run)
