"""Gives each name its likeliest meaning, and the log odds that a speaker who types it means that.

Speakers capitalise a name about half the time and other words hardly ever, so the capitals of a phrase in
the training dialogs show how many of its uses are as a name. The rest are as ordinary words.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import log

import pyarrow as pa

from dialoom.core.tables import rows_table
from kg.languages.language import NAME_LIKE, PLAIN, UNCLEAR, key_of, prefixes_of
from kg.linking.lexicon import NAMES
from kg.linking.names import Name, name_parts
from kg.linking.usage import Usage

# Shares of the shapes PLAIN, UNCLEAR and NAME_LIKE among the uses of a name, and of other words.
NAME_SHAPES = (0.35, 0.1, 0.55)
OTHER_SHAPES = (0.85, 0.12, 0.03)
CERTAIN = (9.0, 9.0, 9.0)
UNSEEN = (0, 0, 0)
# Capitals can't tell a title from a town or a holiday of that name, so they raise an estimate at most so much.
MOST_GAIN = 10
# Dialogs of this many words have shown half of the ordinary words that could pass for names.
HALF_VOCABULARY = 50_000
LONG_WORD = 7
OWN_SHARE = 0.5
MIN_USES = 0.02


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

    estimator = _PriorEstimator(usage)
    rows = []
    for key, rivals in sorted(meanings.items()):
        chosen = _likeliest(rivals)
        used, logits = estimator.estimate(chosen, shapes.get(key, UNSEEN))
        if chosen[0].share < OWN_SHARE and used < MIN_USES and key not in shapes:
            continue  # a full graph has hundreds of thousands of redirects that nobody types
        for name in chosen:
            rows.append(
                (name.words, name.iri, name.item_id, name.year, name.kind, name.form, round(used, 3), *logits)
            )
    return rows_table(rows, NAMES)


def _is_own_name(name: Name) -> bool:
    """A person's real name, and not a nickname or a redirect."""
    return name.form == "person" and name.share >= OWN_SHARE


def _likeliest(rivals: list[Name]) -> list[Name]:
    """The domain file's own words win, then the most used. Every item of that title follows, best first."""
    best = min(
        rivals, key=lambda n: (n.form != "alias", n.form != "adjective", -n.expected, n.iri or "", n.words)
    )
    titles = sorted((name for name in rivals if name.item_id), key=lambda name: -name.renown * name.share**2)
    first_of_item: dict[str | None, Name] = {}
    for name in titles:
        first_of_item.setdefault(name.item_id, name)
    return [*([] if best.item_id else [best]), *first_of_item.values()]


class _PriorEstimator:
    def __init__(self, usage: Usage) -> None:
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

    def _unseen_uses(self, words: list[str], unusual: list[str]) -> float:
        """Uses as ordinary words to assume beyond those seen, so that few dialogs give no false certainty."""
        if len(words) > 1:
            return (
                2.0 * 0.2 ** (len(words) - 2) * (0.15 ** len(unusual) if unusual else 1 + 3 * self.sparsity)
            )
        if words[0] in self.usage.listed or words[0].isdigit() or len(words[0]) == 1:
            return 10 + 60 * self.sparsity
        return (1 if unusual else 3) + (1 if len(words[0]) >= LONG_WORD else 20) * self.sparsity
