"""Gives each name its likeliest meaning, and the log odds that a speaker who types it means that.

Speakers capitalise a name about half the time and other words hardly ever, so the capitals of a phrase in
the training dialogs show how many of its uses are as a name. The rest are as ordinary words.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import log

import pyarrow as pa

from dialoom.core.tables import rows_table
from kg.languages.language import NAME_LIKE, PLAIN, UNCLEAR, Language, key_of, places, prefixes_of
from kg.linking.lexicon import LOGIT_COLUMNS, NAMES, Correction
from kg.linking.names import Name, name_parts
from kg.linking.usage import Usage

# Shares of the shapes PLAIN, UNCLEAR and NAME_LIKE among the uses of a name, and of other words.
NAME_SHAPES = (0.35, 0.1, 0.55)
OTHER_SHAPES = (0.85, 0.12, 0.03)
CERTAIN = (9.0, 9.0, 9.0)
LIKELY, POSSIBLE = (3.0, 4.0, 6.0), (0.5, 1.0, 3.0)
ONLY_IF_CUED = (-1.5, 1.0, 4.0)
UNSEEN = (0, 0, 0)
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


def names_table(names: list[Name], usage: Usage) -> pa.Table:
    """A row of NAMES for each key, followed by the other items that have it as a title."""
    titles = {name.words for name in names if name.item_id and name.share == 1}
    people = [name for name in names if _is_own_name(name) and name.words not in titles]
    possible = {name.words for name in names}
    possible |= {part for name in people for part in (*name.words.split(" "), name.words.partition(" ")[2])}
    shapes = usage.shapes(set(map(key_of, possible)), prefixes_of(possible))
    uses = {name: name.expected + sum(shapes.get(key_of(name.words), UNSEEN)) for name in people}
    meanings = defaultdict(list)
    for name in (*names, *name_parts(uses, usage.language)):
        meanings[key_of(name.words)].append(name)

    language = usage.language
    estimator = _PriorEstimator(usage, _capitalises_titles(titles, shapes, language))
    estimate = estimator.estimate if language.has_capitals else estimator.estimate_from_cues
    rows = []
    for key, rivals in sorted(meanings.items()):
        chosen = _likeliest(rivals, sum(shapes.get(key, UNSEEN)))
        used, logits = estimate(chosen, shapes.get(key, UNSEEN))
        if chosen[0].share < OWN_SHARE and used < MIN_USES and key not in shapes:
            continue  # a full graph has hundreds of thousands of redirects that nobody types
        for name in chosen:
            rows.append(
                (name.words, name.iri, name.item_id, name.year, name.kind, name.form, round(used, 3), *logits)
            )
    return rows_table(rows, NAMES)


def _capitalises_titles(
    titles: Iterable[str], shapes: Mapping[str, Sequence[int]], language: Language
) -> bool:
    """Speakers capitalise films and books, but not dishes. Titles that are no everyday words show which."""
    telling = (key_of(words) for words in titles if " " in words and not language.is_everyday(words))
    capitalised = [shapes[key][NAME_LIKE] > 0 for key in telling if key in shapes]
    return sum(capitalised) >= MIN_CAPITALISED * len(capitalised)


def _is_own_name(name: Name) -> bool:
    """A person's real name, and not a nickname or a redirect."""
    return name.form == "person" and name.share >= OWN_SHARE


def _likeliest(rivals: list[Name], occurrences: int) -> list[Name]:
    """The meaning that wins, followed by the items of that title."""
    if len(rivals) == 1:
        return rivals

    def rank(name: Name) -> tuple[object, ...]:
        """A correction, then what most uses are annotated as, then the domain's own words, then the most used."""
        is_usual = 2 * name.annotated > max(occurrences, MIN_ANNOTATED)
        wins = (name.corrected, is_usual, name.form == "alias", name.form == "adjective")
        return *(not win for win in wins), -name.annotated, -name.expected, name.iri or "", name.words

    best = min(rivals, key=rank)
    titles = sorted(
        (name for name in rivals if name.item_id),
        key=lambda name: (not name.corrected, -name.annotated, -name.renown * name.share**2),
    )
    first_of_item: dict[str | None, Name] = {}
    for name in titles:
        first_of_item.setdefault(name.item_id, name)
    return [*([] if best.item_id else [best]), *first_of_item.values()]


class _PriorEstimator:
    def __init__(self, usage: Usage, capitalises_titles: bool) -> None:
        self.capitalises_titles = capitalises_titles
        self.usage = usage
        self.sparsity = HALF_VOCABULARY / (HALF_VOCABULARY + usage.counts.total())

    def estimate(self, meanings: list[Name], seen: Sequence[int]) -> tuple[float, Sequence[float]]:
        """The uses as a name, and for each shape the log odds that an occurrence is one of them."""
        name, expected = (
            meanings[0],
            sum(meaning.expected for meaning in meanings if meaning.kind == meanings[0].kind),
        )
        words = name.words.split(" ")
        unusual = [word for word in words if word not in self.usage.everyday]
        if name.form in ("alias", "adjective") or (_is_own_name(name) and len(words) > 1 and unusual):
            return expected + sum(seen), CERTAIN
        is_own_title = name.form == "title" and name.share >= OWN_SHARE
        if is_own_title and not self.capitalises_titles and not self.usage.language.is_everyday(name.words):
            return expected + sum(seen), LIKELY if len(words) > 1 else POSSIBLE
        if not self.usage.has_capitals and (unusual and len(words) > 1):
            seen = UNSEEN  # all in lower case, which then says nothing against a name

        stray = OTHER_SHAPES[NAME_LIKE] * (seen[PLAIN] + seen[NAME_LIKE])
        uses = max(expected, (seen[NAME_LIKE] - stray) / NAME_SHAPES[NAME_LIKE])
        # Where items are not marked, the expectation knows nothing of a title's fame.
        if (len(words) == 1 or name.share < 0.2) and (self.usage.has_marks or name.form != "title"):
            uses = min(uses, MOST_GAIN * expected)
        named = [uses * share for share in NAME_SHAPES]
        other = [max(0.0, count - share) for count, share in zip(seen, named, strict=True)]
        if len(words) > 1 and any(2 * sum(seen) > self.usage.counts[word] for word in unusual):
            other = [0.2 * count for count in other]  # one of its words is hardly used outside it
        strays = OTHER_SHAPES[NAME_LIKE] ** min(2, len(words)) * (other[PLAIN] + other[UNCLEAR])
        other[NAME_LIKE] = max(other[NAME_LIKE], strays)
        unseen = self._unseen_uses(words, unusual)
        logits = [
            log(n / (o + unseen * share)) for n, o, share in zip(named, other, OTHER_SHAPES, strict=True)
        ]
        return uses, [round(min(value, logits[NAME_LIKE]), 2) for value in logits]

    def estimate_from_cues(self, meanings: list[Name], seen: Sequence[int]) -> tuple[float, Sequence[float]]:
        """The same for a language without capitals, in which a dictionary says what may be ordinary words."""
        name = meanings[0]
        if name.form in ("alias", "adjective"):
            return name.expected + sum(seen), CERTAIN
        is_full_name = _is_own_name(name) and name.words.count(" ") > 1
        if is_full_name or not self.usage.language.is_everyday(name.words):
            if name.share >= OWN_SHARE:
                return name.expected + sum(seen), LIKELY
            return name.expected, ONLY_IF_CUED
        if len(name.words) == 1:
            return name.expected, (-9.0, -3.0, 6.0)
        uses = (seen[UNCLEAR] + seen[NAME_LIKE]) / CUED_SHARE
        named = min(seen[PLAIN], (1 - CUED_SHARE) * uses)
        plain = round(log((named + 0.2 * name.share) / (seen[PLAIN] - named + 1)), 2)
        return name.expected + uses, (plain, max(plain, 2.0 if name.share >= OWN_SHARE else -1.0), 6.0)

    def _unseen_uses(self, words: list[str], unusual: list[str]) -> float:
        """Uses as ordinary words to assume beyond those seen, so that few dialogs give no false certainty."""
        if len(words) > 1:
            return (
                2.0 * 0.2 ** (len(words) - 2) * (0.15 ** len(unusual) if unusual else 1 + 3 * self.sparsity)
            )
        if words[0] in self.usage.listed or words[0].isdigit() or len(words[0]) == 1:
            return 10 + 60 * self.sparsity
        return (1 if unusual else 3) + (1 if len(words[0]) >= LONG_WORD else 20) * self.sparsity


def teach(names: pa.Table, corrections: Sequence[Correction], language: Language) -> pa.Table:
    """The names table, with the log odds that the corrections call for."""
    by_key = defaultdict(list)
    for correction in corrections:
        by_key[key_of(language.fold_name(correction.words))].append(correction)
    rows = names.to_pylist()
    for row in rows:
        if own := by_key.get(key_of(row["words"])):
            taught = _taught_logits([row[column] for column in LOGIT_COLUMNS], own, language)
            row.update(zip(LOGIT_COLUMNS, taught, strict=True))
    return pa.Table.from_pylist(rows, names.schema)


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
