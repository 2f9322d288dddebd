"""Mining, labelling and annotating with 100 profile keys against 50, on one corpus."""

import json
import random
import subprocess
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from benchmarks.harness import Result, command_cost, main, seconds
from benchmarks.pairs import DIALOOM, write_generated, write_table

KEY_COUNTS = (50, 100)
OTHER_PAIRS, PAIRS_PER_KEY, VALUES_PER_KEY, ANNOTATED = 30_000, 50, 20, 2000
TEMPLATES = {
    "questions": "你的_是什么 你有什么_ 你的_是啥 说说你的_ 你最喜欢什么_ 请问你的_ 告诉我你的_ 你家的_是哪种",
    "negatives": "他的_是什么 这个_真好 _太贵了 你哥有什么_ 我想换个_",
    "answers": "我的_是<value> 我选<value> 我一直用<value> 当然是<value>啦",
}


def generate_keys(count: int) -> dict[str, dict[str, Any]]:
    """Each key is about one of jieba's commoner nouns, and has rarer ones for values."""
    entries = [line.split() for line in files("jieba").joinpath("dict.txt").read_text("utf-8").splitlines()]
    entries.sort(key=lambda entry: -int(entry[1]))
    nouns = [word for word, _, tag in entries if tag == "n" and len(word) == 2]
    rng = random.Random(0)
    topics, values = rng.sample(nouns[200:1000], count), rng.sample(nouns[1000:8000], count * VALUES_PER_KEY)
    return {
        f"key{number}": {name: written.replace("_", topic).split() for name, written in TEMPLATES.items()}
        | {"values": values[number::count]}
        for number, topic in enumerate(topics)
    }


def write_corpus(data: Path | None, keys: dict[str, dict[str, Any]], path: Path) -> list[list[str]]:
    rng = random.Random(0)
    others = write_table(data / "weibo", path) if data else write_generated(path, OTHER_PAIRS)
    lines = rng.sample(others.read_text("utf-8").splitlines(), OTHER_PAIRS)
    lines += [
        f"{rng.choice(key['questions'])}\t{rng.choice(key['answers']).replace('<value>', rng.choice(key['values']))}"
        for key in keys.values()
        for _ in range(PAIRS_PER_KEY)
    ]
    path.write_text("\n".join(lines), "utf-8", newline="\n")
    return [line.split("\t") for line in rng.sample(lines, ANNOTATED)]


def run(data: Path | None, scratch: Path) -> Iterator[Result]:
    keys = generate_keys(max(KEY_COUNTS))
    some = write_corpus(data, keys, scratch / "pairs.tsv")
    requests = "".join(json.dumps({"post": post, "response": response}) + "\n" for post, response in some)
    command_cost([DIALOOM, "import-pairs", "--pairs", "pairs.tsv"], scratch)
    command_cost([DIALOOM, "embed-words"], scratch)
    annotate = partial(
        subprocess.run,
        [DIALOOM, "annotate", "profiles", "--jsonl"],
        input=requests.encode(),
        stdout=subprocess.DEVNULL,
        cwd=scratch,
        check=True,
    )
    times = []
    for count in KEY_COUNTS:
        (scratch / "spec.yaml").write_text(json.dumps({"keys": dict([*keys.items()][:count])}), "utf-8")
        times.append(
            {
                "mine-profiles": command_cost([DIALOOM, "mine-profiles", "--spec", "spec.yaml"], scratch)[0],
                "label-positions": command_cost([DIALOOM, "label-positions"], scratch)[0],
                "annotate profiles": seconds(annotate),
            }
        )
    for work, fewer in times[0].items():
        more = times[1][work]
        yield Result(f"{work}, 100 keys ({more:.1f} s) over 50 ({fewer:.1f} s)", "times", more / fewer)


if __name__ == "__main__":
    main(run)
