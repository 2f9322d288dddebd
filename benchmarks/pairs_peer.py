"""Cleans, segments and mines pairs with Polars and rjieba, on all cores: `python pairs_peer.py MINER RULES OUT TSV...`.

RULES is a JSON file of the constants that such a script would hold. MINER is `patterns`, or `learnt` to have
scikit-learn judge every mention of a value. The script lacks these steps of ours: telling formats and damaged lines,
conversions that depend on the word, judging numbers by their context, telling obscene words from their look-alikes,
keeping near copies in one split, learning questions, finding other bots' personas, and counting what is dropped.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path
from typing import Any

import polars as pl
import rjieba

SIDES = ("post", "response")
NOISE = [
    r"//\s*@.*",
    r"(?:https?://|www\.)[!-~]+",
    r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    r"(?:回复)?@[\w-]{1,30}:?",
    r"\[\w{1,10}\]|\{face:[0-9]+\}|<br/?>|转发微博",
    r"(?i:qq|vx|微信)号?[: ]*[A-Za-z0-9_-]{5,}",
    r"\+?[0-9](?:[ -]?[0-9]){7,}",
]
TEXTS_PER_CALL = 2000
TRAINING_MENTIONS = 5000


def cleaned(texts: pl.Series, rules: dict[str, Any]) -> pl.DataFrame:
    text = pl.col("raw").str.normalize("NFKC").str.replace_many(rules["simplified"])
    text = text.str.replace_all("|".join(NOISE), " ").str.replace_all(r"\s+", "")
    usable = pl.col("text").str.len_chars().is_between(1, 200) & pl.col("text").str.contains(r"\w")
    return (
        texts.unique()
        .to_frame("raw")
        .lazy()
        .with_columns(text=text)
        .filter(usable & ~pl.col("text").str.contains(rules["unwanted"]))
        .collect()
    )


def segmented(texts: pl.Series) -> pl.DataFrame:
    def cut(some: tuple[str, ...]) -> pl.Series:
        return pl.Series("\t".join(rjieba.cut("\n".join(some))).split("\t\n\t")).str.split("\t")

    with ThreadPoolExecutor(os.process_cpu_count()) as threads:  # rjieba releases the interpreter lock
        tokens = threads.map(cut, batched(texts.to_list(), TEXTS_PER_CALL, strict=False))
        return pl.DataFrame({"text": texts, "tokens": pl.concat(tokens)})


def mentions(pairs: pl.DataFrame, rules: dict[str, Any], all_of_them: bool) -> pl.DataFrame:
    """The first value of each key in each response: where the patterns vote for it, or also elsewhere."""
    post, response = map(pl.col, SIDES)
    found = [
        pairs.lazy()
        .with_columns(asked=post.str.contains(key["question"]))
        .with_columns(vote=pl.col("asked") | response.str.contains(key["statement"]))
        .filter(pl.col("vote") | response.str.contains(key["mention"]) if all_of_them else "vote")
        .with_columns(key=pl.lit(name), value=response.str.extract(key["value"], 0))
        .drop_nulls("value")
        for name, key in rules["keys"].items()
    ]
    return pl.concat(found).collect()


def learnt(found: pl.DataFrame, rules: dict[str, Any]) -> pl.DataFrame:
    """A logistic regression on the characters around each value, taught by the examples and the patterns' votes."""
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.linear_model import LogisticRegression

    examples = pl.DataFrame(rules["examples"], ["key", "asked", "response", "value", "vote"], orient="row")
    found = found.sample(fraction=1, shuffle=True, seed=0)
    rows = pl.concat([examples, found.select(examples.columns)])
    sides = pl.col("response").str.splitn(pl.col("value"), 2).struct
    contexts = pl.format("{}{}{}_{}", "key", "asked", sides[0].str.tail(20), sides[1].str.head(20))
    features = HashingVectorizer(analyzer="char", ngram_range=(1, 3), n_features=2**17, norm=None).transform(
        rows.select(contexts).to_series()
    )
    taught = len(examples) + TRAINING_MENTIONS
    model = LogisticRegression(solver="newton-cg").fit(features[:taught], rows["vote"][:taught])
    return found.filter(model.predict_proba(features[len(examples) :])[:, 1] > 0.7)


def run(miner: str, rules: dict[str, Any], out: Path, sources: list[str]) -> None:
    pairs = pl.concat(
        pl.read_csv(
            source,
            separator="\t",
            has_header=False,
            quote_char=None,
            schema=dict.fromkeys(SIDES, pl.String),
            truncate_ragged_lines=True,
        )
        for source in sources
    )
    texts = cleaned(pl.concat(pairs.get_columns()), rules)
    for side in SIDES:
        pairs = pairs.join(texts, left_on=side, right_on="raw").drop(side).rename({"text": side})
    post, response = map(pl.col, SIDES)
    is_stock = (response.str.len_chars() >= 8) & (pl.int_range(pl.len()).over(response) >= 5)
    split = (post.hash() % 100 // 3).replace_strict({0: "test", 1: "valid"}, default="train")
    pairs = pairs.unique().filter(~is_stock, (post + response).str.contains(r"\p{Han}")).sort("post")
    tokens = segmented(pl.concat(pairs.get_columns()).unique())
    for side in SIDES:
        pairs = pairs.join(tokens, left_on=side, right_on="text", maintain_order="left")
        pairs = pairs.rename({"tokens": f"{side}_tokens"})
    pairs = pairs.with_columns(split=split)
    out.mkdir(exist_ok=True)
    pairs.write_parquet(out / "pairs.parquet")
    found = mentions(pairs, rules, miner == "learnt")
    (learnt(found, rules) if miner == "learnt" else found).write_parquet(out / "triples.parquet")


if __name__ == "__main__":
    run(sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes()), Path(sys.argv[3]), sys.argv[4:])
