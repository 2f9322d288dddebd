"""Gives each name its likeliest meaning, and the log odds that a speaker who types it means that.

Speakers capitalise a name about half the time and other words hardly ever, so the capitals of a phrase in
the training dialogs show how many of its uses are as a name. The rest are as ordinary words.
"""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from kg.languages.language import Language, key_of, places
from kg.languages.words import NAME_LIKE, PLAIN, UNCLEAR
from kg.linking.frames import among, as_table, mapped, rows_frame, with_any
from kg.linking.lexicon import LOGIT_COLUMNS, NAMES, Correction, Lexicon
from kg.linking.names import IS_WHOLE_TITLE, KEY, name_parts
from kg.linking.usage import Usage

# Shares of the shapes PLAIN, UNCLEAR and NAME_LIKE among the uses of a name, and of other words.
NAME_SHAPES = (0.35, 0.1, 0.55)
OTHER_SHAPES = (0.85, 0.12, 0.03)
CERTAIN = (9.0, 9.0, 9.0)
LIKELY, POSSIBLE = (3.0, 4.0, 6.0), (0.5, 1.0, 3.0)
ONLY_IF_CUED = (-1.5, 1.0, 4.0)
# Capitals can't tell a title from a town or a holiday of that name, so they raise an estimate at most so much.
MOST_GAIN = 10
# Dialogs of this many words have shown half of the ordinary words that could pass for names.
HALF_VOCABULARY = 50_000
LONG_WORD = 7
OWN_SHARE = 0.5
MIN_USES = 0.02
MIN_ANNOTATED = 5
MIN_CAPITALISED = 0.25
# Where there are no capitals: the share of a name's uses that stand in quotes or beside a cue word.
CUED_SHARE = 0.4

_WORDS, _FORM, _SHARE, _EXPECTED = pl.col("words"), pl.col("form"), pl.col("share"), pl.col("expected")
# How many words a name has, and how often the training dialogs have its letters: in each shape, and in all.
_SHAPES = ("plain", "unclear", "name_like")
_SIZE, _SEEN, _ALL_SEEN = pl.col("size"), tuple(map(pl.col, _SHAPES)), pl.col("seen")
# A person's real name, and not a nickname or a redirect.
_IS_OWN_NAME = (_FORM == "person") & (_SHARE >= OWN_SHARE)
_IS_DOMAINS_WORD = _FORM.is_in(["alias", "adjective"])

# If the condition holds: the uses as a name, and for each shape the log odds that an occurrence is one of them.
type Case = tuple[pl.Expr, pl.Expr, Sequence[pl.Expr | float]]


def names_table(names: pl.DataFrame, usage: Usage) -> pa.Table:
    """A row of NAMES for each key, followed by the other items that have it as a title."""
    language, titles = usage.language, names.filter(IS_WHOLE_TITLE).select("words").unique()
    people = names.filter(_IS_OWN_NAME & ~among("words", titles["words"]))
    parts = [people["words"].str.split(" ").explode(), people["words"].str.replace("^[^ ]* ", "")]
    seen = usage.shapes(pl.concat([names["words"], *parts]).unique().to_list())
    shapes = rows_frame(
        ((key, *counts) for key, counts in seen.items()), key=pl.String, **dict.fromkeys(_SHAPES, pl.Int32)
    )

    def with_shapes(frame: pl.DataFrame) -> pl.DataFrame:
        frame = with_any(
            frame.with_columns(KEY, size=_WORDS.str.count_matches(" ", literal=True) + 1), shapes, "key"
        )
        return frame.with_columns(pl.col(_SHAPES).fill_null(0), seen=pl.sum_horizontal(_SHAPES))

    parts = name_parts(with_shapes(people).with_columns(uses=_EXPECTED + _ALL_SEEN), language)
    chosen = _likeliest(with_shapes(pl.concat([names, parts])))
    winners = chosen.filter("wins")
    if language.has_capitals:
        estimates = _from_capitals(winners, usage, _capitalises_titles(with_shapes(titles), language))
    else:
        estimates = _from_cues(winners, language)
    # A full graph has hundreds of thousands of redirects that nobody types.
    estimates = estimates.filter((_SHARE >= OWN_SHARE) | (pl.col("uses") >= MIN_USES) | (_ALL_SEEN > 0))
    estimates = estimates.select("key", pl.col("uses").round(3), *LOGIT_COLUMNS)
    return as_table(
        chosen.join(estimates, "key", maintain_order="left").sort("key", maintain_order=True), NAMES
    )


def _capitalises_titles(titles: pl.DataFrame, language: Language) -> bool:
    """Speakers capitalise films and books, but not dishes. Titles that are no everyday words show which."""
    seen = titles.filter(_SIZE > 1, _ALL_SEEN > 0)
    telling = seen.filter(~mapped(seen["words"], language.is_everyday, pl.Boolean))
    return len(telling.filter(_SEEN[NAME_LIKE] > 0)) >= MIN_CAPITALISED * len(telling)


def _likeliest(names: pl.DataFrame) -> pl.DataFrame:
    """For each key, the meaning that `wins`, and after it the items of that title.

    `total` is what is expected of all of them that are of the winner's kind.
    """
    has_rivals, is_title = names["key"].hash().is_duplicated(), pl.col("item_id").is_not_null()
    rivals = names.filter(has_rivals)
    # A correction, then what most uses are annotated as, then the domain's own words, then the most used.
    is_usual = 2 * pl.col("annotated") > pl.max_horizontal(_ALL_SEEN, MIN_ANNOTATED)
    wins = ("corrected", is_usual, _FORM == "alias", _FORM == "adjective", "annotated", "expected")
    ranked = rivals.sort(
        *wins,
        pl.col("iri").fill_null(""),
        "words",
        descending=[True] * len(wins) + [False] * 2,
        maintain_order=True,
    )
    best = ranked.filter(pl.col("key").is_first_distinct() & ~is_title)
    titles = rivals.filter(is_title).sort(
        "corrected", "annotated", pl.col("renown") * _SHARE**2, descending=True, maintain_order=True
    )
    titles = titles.unique(["key", "item_id"], keep="first", maintain_order=True)
    total = _EXPECTED.sort().sum().over("key", "kind")
    contested = pl.concat([best, titles]).with_columns(wins=pl.col("key").is_first_distinct(), total=total)
    return pl.concat([names.filter(~has_rivals).with_columns(wins=True, total=_EXPECTED), contested])


def _from_capitals(names: pl.DataFrame, usage: Usage, capitalises_titles: bool) -> pl.DataFrame:
    names, expected = _with_unusual_words(names, usage), pl.col("total")
    has_unusual = (pl.col("unusual") > 0) & (_SIZE > 1)
    cases: list[Case] = [(_IS_DOMAINS_WORD | (_IS_OWN_NAME & has_unusual), expected + _ALL_SEEN, CERTAIN)]
    if not capitalises_titles:
        is_everyday = pl.lit(mapped(names["words"], usage.language.is_everyday, pl.Boolean))
        is_own_title = (_FORM == "title") & (_SHARE >= OWN_SHARE) & ~is_everyday
        cases += [
            (is_own_title & (_SIZE > 1), expected + _ALL_SEEN, LIKELY),
            (is_own_title, expected + _ALL_SEEN, POSSIBLE),
        ]
    # Dialogs that are all in lower case say nothing against a name.
    seen = _SEEN if usage.has_capitals else tuple(count * ~has_unusual for count in _SEEN)

    stray = OTHER_SHAPES[NAME_LIKE] * (seen[PLAIN] + seen[NAME_LIKE])
    uses = pl.max_horizontal(expected, (seen[NAME_LIKE] - stray) / NAME_SHAPES[NAME_LIKE])
    # Where items are not marked, the expectation knows nothing of a title's fame.
    is_capped = ((_SIZE == 1) | (_SHARE < 0.2)) & ((_FORM != "title") | usage.has_marks)
    uses = pl.when(is_capped).then(pl.min_horizontal(uses, MOST_GAIN * expected)).otherwise(uses)
    # One of its words is hardly used outside it.
    is_set_phrase = has_unusual & (2 * pl.sum_horizontal(seen) > pl.col("rarest"))
    discount = pl.when(is_set_phrase).then(0.2).otherwise(1.0)
    names = names.with_columns(uses=uses, discount=discount, unseen=_unseen_uses(usage))

    named = [pl.col("uses") * share for share in NAME_SHAPES]
    other = [pl.col("discount") * (count - own).clip(0.0) for count, own in zip(seen, named, strict=True)]
    strays = OTHER_SHAPES[NAME_LIKE] ** _SIZE.clip(None, 2) * (other[PLAIN] + other[UNCLEAR])
    other[NAME_LIKE] = pl.max_horizontal(other[NAME_LIKE], strays)
    logits = [
        (n / (o + pl.col("unseen") * share)).log()
        for n, o, share in zip(named, other, OTHER_SHAPES, strict=True)
    ]
    names = names.with_columns(**dict(zip(LOGIT_COLUMNS, logits, strict=True)))
    capped = [
        pl.col(column).clip(None, pl.col(LOGIT_COLUMNS[NAME_LIKE])).round(2) for column in LOGIT_COLUMNS
    ]
    return _by_first_case(names, [*cases, (pl.lit(True), pl.col("uses"), capped)])


def _with_unusual_words(names: pl.DataFrame, usage: Usage) -> pl.DataFrame:
    """With how many of each name's words are no everyday words, and the count of the rarest of those."""
    words = names.with_row_index("row").select("row", word=_WORDS.str.split(" ")).explode("word")
    counts = rows_frame(usage.counts.items(), word=pl.String, count=pl.Int64)
    words = with_any(words.filter(~among("word", usage.everyday)), counts, "word")
    found = words.group_by("row").agg(unusual=pl.len(), rarest=pl.col("count").fill_null(0).min())
    return with_any(names.with_row_index("row"), found, "row").with_columns(
        pl.col("unusual", "rarest").fill_null(0)
    )


def _unseen_uses(usage: Usage) -> pl.Expr:
    """Uses as ordinary words to assume beyond those seen, so that few dialogs give no false certainty."""
    sparsity, unusual = HALF_VOCABULARY / (HALF_VOCABULARY + usage.counts.total()), pl.col("unusual")
    of_phrase = (
        2.0 * 0.2 ** (_SIZE - 2.0) * pl.when(unusual > 0).then(0.15**unusual).otherwise(1 + 3 * sparsity)
    )
    is_common = among("words", usage.listed) | _WORDS.str.contains(r"^(\d+|.)$")
    by_length = pl.when(_WORDS.str.len_chars() >= LONG_WORD).then(1).otherwise(20) * sparsity
    of_word = pl.when(is_common).then(10 + 60 * sparsity).when(unusual > 0).then(1 + by_length)
    return pl.when(_SIZE > 1).then(of_phrase).otherwise(of_word.otherwise(3 + by_length))


def _from_cues(names: pl.DataFrame, language: Language) -> pl.DataFrame:
    """For a language without capitals, in which a dictionary says what may be ordinary words."""
    names = names.with_columns(is_everyday=mapped(names["words"], language.is_everyday, pl.Boolean))
    is_name, is_own = (_IS_OWN_NAME & (_SIZE > 2)) | ~pl.col("is_everyday"), _SHARE >= OWN_SHARE
    uses = (_SEEN[UNCLEAR] + _SEEN[NAME_LIKE]) / CUED_SHARE
    named = pl.min_horizontal(_SEEN[PLAIN], (1 - CUED_SHARE) * uses)
    plain = ((named + 0.2 * _SHARE) / (_SEEN[PLAIN] - named + 1)).log().round(2)
    cued = pl.max_horizontal(plain, pl.when(is_own).then(2.0).otherwise(-1.0))
    cases: list[Case] = [
        (_IS_DOMAINS_WORD, _EXPECTED + _ALL_SEEN, CERTAIN),
        (is_name & is_own, _EXPECTED + _ALL_SEEN, LIKELY),
        (is_name, _EXPECTED, ONLY_IF_CUED),
        (_WORDS.str.len_chars() == 1, _EXPECTED, (-9.0, -3.0, 6.0)),
        (pl.lit(True), _EXPECTED + uses, (plain, cued, 6.0)),
    ]
    return _by_first_case(names, cases)


def _by_first_case(names: pl.DataFrame, cases: Sequence[Case]) -> pl.DataFrame:
    columns = (
        pl.coalesce(pl.when(holds).then((uses, *logits)[at]) for holds, uses, logits in cases).alias(column)
        for at, column in enumerate(("uses", *LOGIT_COLUMNS))
    )
    return names.with_columns(columns)


def teach(lexicon: Lexicon, corrections: Sequence[Correction]) -> Lexicon:
    """With the log odds that the corrections call for."""
    by_key = defaultdict(list)
    for correction in corrections:
        by_key[key_of(lexicon.language.fold_name(correction.words))].append(correction)
    logits = lexicon.logits.copy()
    for key, own in by_key.items():
        for row in lexicon.rows_of(key):
            logits[row] = _taught_logits(logits[row].tolist(), own, lexicon.language)
    return Lexicon(
        lexicon.tables["item_links"], lexicon.names_with(logits), lexicon.tables["words"], lexicon.config
    )


def _taught_logits(
    logits: Sequence[float], corrections: Sequence[Correction], language: Language
) -> list[float]:
    """A name's log odds by shape, after the corrections of its words.

    Words that are no name in one shape are none in a plainer one, and the reverse. The new values are mild,
    so that quotes and neighbouring words still count.
    """
    logits, votes = list(logits), [0] * len(logits)
    for correction in corrections:
        if not correction.text:
            return [9.0 if correction.is_name else -9.0] * len(logits)
        text = language.read(correction.text)
        for start, end in places(text, correction.words, language):
            shape = text.shape(start, end)
            for other in range(shape, len(votes)) if correction.is_name else range(shape + 1):
                votes[other] += 1 if correction.is_name else -1
    # One correction must not turn every "it" into a title.
    is_everyday = language.is_everyday(language.fold_name(corrections[0].words))
    for shape, lead in enumerate(votes):
        if lead > 0:
            logits[shape] = (
                min(9.0, logits[shape] + 2 * lead) if is_everyday else max(logits[shape], 2.0 + lead)
            )
        elif lead < 0:
            logits[shape] = min(logits[shape], -1.0 + lead)
    return logits
