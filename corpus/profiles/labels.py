"""What teaches the miner: the user's labelled pairs, and examples with a value put into their slot."""

import random
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from corpus.languages.chinese import CUES
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec
from corpus.text.preparer import TextPreparer
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.syntaxes import read_records
from dialoom.core.yaml_files import read_yaml

COLUMNS = {"post": (), "response": ("reply",), "key": (), "states": ("label",), "value": ()}
VERDICTS = dict.fromkeys(["yes", "y", "true", "1", "是"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "否"], False
)
STATEMENTS = Path(__file__).with_name("statements.yaml")
FILLINGS = ("{said}", "{clause},{said}", "{said},{clause}")
CHATTER_TEXTS = 31  # a prime, so that each text meets each filling
STATED_ANSWER_REPEATS = 3
HELD_OUT_ONE_IN = 5


class Label(NamedTuple):
    """Whether the responder gives their own value of the key. `value` is empty unless the response holds it."""

    post: str
    response: str
    key: str
    states: bool
    value: str

    @property
    def held_out(self) -> bool:
        return xxh3_64_intdigest(self.post.encode()) % HELD_OUT_ONE_IN == 0


def pair_hash(post: str, response: str) -> int:
    return xxh3_64_intdigest(f"{post}\n{response}".encode())


def read_labels(files: Sequence[InputFile], spec: ProfileSpec, preparer: TextPreparer) -> list[Label]:
    """Cleaned as the corpus is, and sorted. Of two labels for one pair and key, the later counts."""
    rows = []
    for file in files:
        for line, row in read_records(file, COLUMNS, ("post", "response", "key", "states")):
            if row["key"] not in spec.keys:
                raise InputError(
                    f"{file}, line {line}: the profile spec has no key '{row['key']}'. "
                    f"Use one of {', '.join(spec.keys)}, or add it to the spec."
                )
            if row["states"].lower() not in VERDICTS:
                raise InputError(f"{file}, line {line}: `states` is '{row['states']}'. Write yes or no.")
            rows.append(row)
    texts = (preparer.clean([row[name] for row in rows]) for name in ("post", "response", "value"))
    labels = {}
    for row, post, response, value in zip(rows, *texts, strict=True):
        states = VERDICTS[row["states"].lower()]
        value = value if states and value in response else ""
        labels[post, response, row["key"]] = Label(post, response, row["key"], states, value)
    return sorted(labels.values())


def example_labels(spec: ProfileSpec, chatter: Sequence[str]) -> Iterator[Label]:
    """The spec's examples and the built-in ones, each with a few of its key's values.

    Real replies are longer than examples, so each also gets a clause before it and one after it, and a post. These come
    from `chatter`, which holds no value. A few texts go round among the right examples and the wrong ones alike, since
    the model would take the words of a text that it saw once for evidence.
    """
    built_in, rng = read_yaml(STATEMENTS), random.Random(0)
    for name, key in spec.keys.items():
        synonyms = [word for words in key.synonyms.values() for word in words]
        turns = {states: cycle(chatter[:CHATTER_TEXTS]) for states in (True, False)}
        for post, response, states in _examples(name, key, built_in, rng):
            # A synonym is a whole word, and fits only where no ending follows: 我是妹子, but 我是女生.
            values = key.values + synonyms if response.endswith("_") else key.values
            for filling in FILLINGS:
                value = rng.choice(values)
                guess = rng.choice([value, rng.choice(values)])
                asked, said = post.replace("_", guess), response.replace("_", value)
                if "{clause}" in filling and chatter:
                    said = filling.format(clause=next(turns[states]), said=said)
                    asked = asked or next(turns[states])
                yield Label(asked, said, name, states, value)


def _examples(
    name: str, key: KeySpec, built_in: dict[str, dict[str, str]], rng: random.Random
) -> Iterator[tuple[str, str, bool]]:
    """A post, a response with `_` for the value, and whether that is the responder's own."""
    for answer in [*key.answers, SLOT]:
        yield rng.choice(key.questions[:10]), answer.replace(SLOT, "_"), True
    for post in key.negatives[:: max(1, len(key.negatives) // 15)]:
        yield post, "_", False
    if name not in built_in:
        stated = [answer.replace(SLOT, "_") for answer in key.answers if CUES.speaker.match(answer)]
        yield from [("", answer, True) for answer in stated] * STATED_ANSWER_REPEATS
    for section in filter(None, [built_in["any"], built_in.get(name)]):
        for kind, written in section.items():
            for post, _, response in (example.rpartition("→") for example in written.split()):
                yield post, response, kind == "own"
