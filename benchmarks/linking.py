"""`link-entities` beside a spaCy PhraseMatcher program, each as a whole command; and `annotate entities`."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.harness import Result, command_cost, main, seconds
from kg.iri import DBO, DBR
from kg.languages.english import EVERYDAY_WORDS
from pipeline.stages import import_dialogs, import_graph

DIALOOM, PEER = Path(sys.executable).with_name("dialoom"), Path(__file__).with_name("spacy_peer.py")
REPEATS, ANNOTATED = 2, 50_000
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

    def stage(graph: Path) -> list[str | Path]:
        return [DIALOOM, "link-entities", "--dialogs", imported, "--graph", graph, "--out", links]

    # The peer has no use for a table of facts, so the two are compared without one.
    peer: list[str | Path] = [sys.executable, "-P", PEER, imported, triples, scratch / "peer.parquet"]
    costs = [(command_cost(stage(triples), scratch), command_cost(peer, scratch)) for _ in range(REPEATS)]
    (ours, our_peak), (theirs, their_peak) = map(min, zip(*costs, strict=True))
    texts = pq.read_table(imported / "messages.parquet")["text"].to_pylist()
    yield Result(f"link-entities, {len(texts):,} messages", "s", ours, "spaCy PhraseMatcher", theirs)
    yield Result("Its peak memory", "GB", our_peak, "spaCy PhraseMatcher", their_peak)
    if data:
        facts = [data / "wikipedia-films" / "film_facts.csv.gz"]
        import_graph.run([graph], dialogs=imported, out=scratch / "with-facts", facts=facts)
        yield Result(
            "link-entities, with facts", "s", command_cost(stage(scratch / "with-facts"), scratch)[0]
        )

    def annotate(count: int) -> float:
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts[:count]).encode()
        command = [str(DIALOOM), "annotate", "entities", "--jsonl", "--links", str(links)]
        return seconds(lambda: subprocess.run(command, input=lines, capture_output=True, check=True), REPEATS)

    start_up = annotate(1)
    yield Result("annotate entities, one message", "s", start_up)
    yield Result("annotate entities, after that", "messages/s", ANNOTATED / (annotate(ANNOTATED) - start_up))


if __name__ == "__main__":
    main(run)
