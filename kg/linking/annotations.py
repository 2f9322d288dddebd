"""A corpus's own annotations: finds the words that they stand for, and fits the linker to them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from kg.languages.language import Language, key_of
from kg.languages.words import NAME_LIKE
from kg.linking.frames import among, rows_frame, with_any
from kg.linking.lexicon import WORDS, Lexicon
from kg.linking.names import IS_WHOLE_TITLE, KEY, Name, names_frame, names_list
from kg.linking.spotter import Spotter

# Of 100: how alike typed words and a title must be for an annotation to stand for them.
MIN_LIKENESS = 80
# Beyond these log odds a match is surely a title. A small corpus is taken to have annotated so many more.
SURE, PRIOR_MATCHES = 4.0, 50
# The standard deviations of the prior on each kind of weight. Chosen on INSPIRED's validation dialogs.
SPREADS = {
    "form": 1.0,
    "prior": 0.3,
    "item": 1.2,
    "name": 0.7,
    "name and shape": 0.7,
    "before": 0.6,
    "after": 0.6,
}


class Span(NamedTuple):
    start: int  # in characters; both are the text's length if its words were not found
    end: int
    item_id: str


class AnnotatedMessage(NamedTuple):
    text: str
    split: str
    spans: list[Span]


# Every message of the annotated dialogs, by dialog and position.
type Annotated = dict[tuple[str, int], AnnotatedMessage]


def locate(annotations: pa.Table, messages: pa.Table, names: pl.DataFrame, language: Language) -> Annotated:
    titles = defaultdict(list)
    sought = pl.DataFrame(annotations).filter(pl.col("start").is_null())["item_id"]
    for name in sorted(names_list(names.filter(among("item_id", sought))), key=lambda name: -len(name.words)):
        titles[name.item_id].append(name)
    dialogs = pc.field("dialog_id").isin(annotations["dialog_id"].unique())
    annotated = {
        (row["dialog_id"], row["position"]): AnnotatedMessage(row["text"], row["split"], [])
        for row in (messages.filter(dialogs).to_pylist() if len(annotations) else ())
    }
    for row in annotations.to_pylist():
        message, item_id = annotated[row["dialog_id"], row["position"]], row["item_id"]
        start, end = row["start"], row["end"]
        if start is None:
            start, end = _find_title(message, titles[item_id], language)
        message.spans.append(Span(start, end, item_id))
    return annotated


def with_typed_titles(names: pl.DataFrame, annotated: Annotated, language: Language) -> pl.DataFrame:
    """`names`, with how often the training split uses each for its item, and with the new ones that it shows."""
    typed = Counter(
        (span.item_id, language.fold_name(message.text[span.start : span.end]))
        for message in _training(annotated)
        for span in message.spans
    )
    uses: Counter[tuple[str | None, str]] = Counter()
    for (item_id, words), count in typed.items():
        uses[item_id, key_of(words)] += count
    own = names_list(names.filter(among("item_id", {item_id for item_id, _ in typed})))
    items = {name.item_id: name for name in own if name.share == 1}
    known = {(name.item_id, key_of(name.words)) for name in own}
    whole = names.filter(IS_WHOLE_TITLE).unique("item_id", keep="last")
    whole = whole.filter(among("words", {word for _, words in typed for word in words.split(" ")}))
    titles = {words for words in whole["words"] if not language.is_everyday(words)}
    # Loose annotations stand on chance phrases, such as "just came" for Just Cause, and on other titles.
    trusted = [
        (item_id, words)
        for (item_id, words), count in sorted(typed.items())
        if count > 2 or (titles.isdisjoint(words.split(" ")) and not language.is_everyday(words))
    ]
    new = [
        items[item_id]._replace(words=words, share=0.3, expected=0.3 * items[item_id].expected)
        for item_id, words in trusted
        if words and item_id in items and (item_id, key_of(words)) not in known
    ]
    counts = rows_frame(
        ((*name, count) for name, count in uses.items()), item_id=pl.String, key=pl.String, uses=pl.Int64
    )
    names = with_any(pl.concat([names, names_frame(new)]).with_columns(KEY), counts, "item_id", "key")
    return names.with_columns(annotated=pl.col("uses").fill_null(0)).drop("key", "uses")


def fit_titles(lexicon: Lexicon, annotated: Annotated) -> Lexicon:
    """The lexicon after a logistic regression on whether each match of a title is annotated.

    The regression adds to the linker's own log odds, so with few annotations it changes little.
    Annotators miss some titles. The share that they mark is taken from the matches that are beyond doubt.
    """
    messages = list(_training(annotated))
    words, runs, offsets = Spotter(lexicon).title_matches(
        lexicon.language.read_all([m.text for m in messages])
    )
    item_ids = lexicon.tables["names"]["item_id"].to_pylist()

    def name_features(row: int, shape: int) -> dict[tuple[Hashable, ...], float]:
        return {
            ("form", shape, min(3, int(lexicon.sizes[row]))): 1.0,
            ("prior",): lexicon.logits[row, shape],
            ("item", item_ids[row]): 1.0,
            ("name", lexicon.names[row]): 1.0,
            ("name and shape", lexicon.names[row], shape): 1.0,
        }

    shapes, rows = words.shapes(runs.starts, runs.ends).tolist(), runs.rows.tolist()
    features = [
        name_features(row, shape) | {("before", before): 1.0, ("after", after): 1.0}
        for row, shape, before, after in zip(
            rows, shapes, *words.neighbours(runs.starts, runs.ends), strict=True
        )
    ]
    labels = np.zeros(len(rows), bool)
    for at, (number, start, end) in enumerate(zip(*words.spans(runs.starts, runs.ends), strict=True)):
        if spans := messages[number].spans:
            namesakes = {item.item_id for item in lexicon.titled(lexicon.names[rows[at]])}
            labels[at] = any(span.item_id in namesakes for span in spans) or _overlaps(start, end, spans)
    sure = labels[offsets > SURE]
    coverage = (int(sure.sum()) + PRIOR_MATCHES) / (len(sure) + PRIOR_MATCHES + 0.1)
    weights = _regress(features, offsets, labels, coverage) if labels.any() else {}

    logits = lexicon.logits.copy()
    for row, shape in product(
        np.flatnonzero(lexicon.are["title"] & lexicon.index.preferred).tolist(), range(3)
    ):
        change = sum(weights.get(name, 0.0) * value for name, value in name_features(row, shape).items())
        # Annotators miss some titles every time, so their silence can't outweigh capitals on several words.
        if change > 0 or shape != NAME_LIKE or lexicon.sizes[row] == 1:
            logits[row, shape] = round(float(logits[row, shape] + change), 2)
    punctuation: dict[str, Any] = dict(zip(WORDS.names, ("", 0, False, 0.0, 0.0), strict=True))
    cues = [punctuation, *lexicon.tables["words"].to_pylist()]
    for cue in cues:
        for side in ("before", "after"):
            cue[f"{side}_title"] = round(cue[f"{side}_title"] + weights.get((side, cue["word"]), 0.0), 2)
    config = lexicon.config | {"annotation_coverage": round(coverage, 3)}
    tables = lexicon.names_with(logits[lexicon.index.preferred_rows]), pa.Table.from_pylist(cues, WORDS)
    return Lexicon(lexicon.tables["item_links"], *tables, config)


def _overlaps(start: int, end: int, spans: Sequence[Span]) -> bool:
    return any(start < span.end and span.start < end for span in spans)


def _training(annotated: Annotated) -> Iterator[AnnotatedMessage]:
    return (message for message in annotated.values() if message.split == "train")


def _find_title(message: AnnotatedMessage, titles: Sequence[Name], language: Language) -> tuple[int, int]:
    """The free words that spell the longest of the titles, else those most like one."""
    text = language.read(message.text)
    offsets, longest = text.offsets(), max((len(key_of(title.words)) for title in titles), default=0)
    runs: dict[str, tuple[int, int]] = {}
    for start in range(len(text.words)):
        key = ""
        for end in range(start, len(text.words)):
            key += text.words[end]
            first, stop = offsets[2 * start], offsets[2 * end + 1]
            if len(key) > longest + 3 or _overlaps(first, stop, message.spans):
                break
            runs.setdefault(key, (first, stop))
    for title in titles:
        key = key_of(title.words)
        if key in runs:
            return runs[key]
        if any(
            key_of(other.words) in runs and 5 * len(other.words) > 4 * len(title.words) for other in titles
        ):
            continue  # nearly as long a form is spelt exactly
        near = (
            extractOne(key, list(runs), scorer=ratio, score_cutoff=MIN_LIKENESS) if title.share == 1 else None
        )
        if near and not any(near[0] == key_of(other.words) for other in titles):
            return runs[near[0]]
    return len(message.text), len(message.text)


def _regress(
    features: list[dict[tuple[Hashable, ...], float]],
    offsets: np.ndarray,
    labels: np.ndarray,
    coverage: float,
) -> dict[tuple[Hashable, ...], float]:
    """The most probable weights. scikit-learn's regression takes no offset."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array
    from scipy.special import expit

    columns = {name: at for at, name in enumerate(dict.fromkeys(name for row in features for name in row))}
    cells = [(value, at, columns[name]) for at, row in enumerate(features) for name, value in row.items()]
    values, *places = zip(*cells, strict=True)
    inputs = csr_array((values, tuple(places)))
    precisions = np.array([SPREADS[str(name[0])] ** -2 for name in columns])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offsets + inputs @ weights
        # The chance of an annotation is coverage * expit(logit).
        missed = logits + np.log1p(-coverage)
        losses = np.logaddexp(0, logits) - np.where(labels, logits, np.logaddexp(0, missed))
        slopes = expit(logits) - np.where(labels, 1.0, expit(missed))
        return losses.sum() + np.sum(precisions * weights**2) / 2, inputs.T @ slopes + precisions * weights

    fitted = minimize(loss_and_gradient, np.zeros(len(columns)), jac=True, method="L-BFGS-B", tol=1e-12)
    return dict(zip(columns, fitted.x.tolist(), strict=True))
