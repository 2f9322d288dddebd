"""What the release knows of each item, and which items have a facet or a year."""

import re
from collections import Counter, defaultdict
from functools import cached_property, lru_cache, reduce
from operator import and_, or_
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from dialoom.core.tables import value_counts
from kg.iri import iri_label, split_qualifier
from kg.languages.language import key_of
from train.conversation.wording import Phrases, Wording
from train.recommender.catalogue import Catalogue

GENRE, YEAR, DESCRIPTION = "genre", "year", "description"
SWITCH = "has:"  # begins the key of a facet that stands for a whole relation
# A relation sorts items into kinds if its values recur so often on average, and each such value covers this share.
KIND_USES, KIND_SHARE = 4, 0.003
# So many descriptions must define their item by a word, for it to be a kind: "is a heist film".
LEAST_DEFINITIONS = 3
# The dialogs speak for a kind once it was followed by this many items, and for an item that has this much of them.
LEAST_FOLLOWERS, LEAST_FOLLOWING = 30, 0.5
LEAST_LIFT = 0.5  # its share of them, over its share of all followers
# The share of the catalogue that counts as old, and as new.
OLD_SHARE = NEW_SHARE = 0.2
REMEMBERED = 128
_UNIT = re.compile(r"\s*[(（\[].*[)）\]]$")


class Facet(NamedTuple):
    """A value under any of `roles`. A role is a relation, or several that mean the same: cast and starring."""

    key: str
    label: str
    roles: tuple[str, ...]
    is_kind: bool = False

    @property
    def is_switch(self) -> bool:
        return self.key.startswith(SWITCH)


class Years(NamedTuple):
    first: int | None
    last: int | None


type Condition = Facet | Years


class Fact(NamedTuple):
    role: str
    value: str
    key: str


class Facts:
    """`followers` counts how often the training dialogs named an item after an entity, [entities, items]."""

    def __init__(
        self,
        catalogue: Catalogue,
        facets: pa.Table,
        details: pa.Table,
        wording: Wording,
        followers: sparse.csr_array | None = None,
    ) -> None:
        self._followers = followers
        self.catalogue, self.wording, self.language = catalogue, wording, wording.language
        ids = pa.array(catalogue.ids, pa.string())
        details = details.take(pc.index_in(ids, details["item_id"]))
        years = pc.coalesce(pa.array(catalogue.years, pa.int32()), details["year"])
        self.years = years.fill_null(0).to_numpy()
        self.newest = int(self.years.max(initial=0))
        # A text that many items share, as the empty one is, is searched once.
        self.descriptions = details["description"].fill_null("").combine_chunks().dictionary_encode()

        relations = facets["relation"].combine_chunks().dictionary_encode()
        self.relations = {name: self.role_of(name) for name in relations.dictionary.to_pylist()}
        self.roles = list(dict.fromkeys(self.relations.values()))
        role_numbers = np.array([self.roles.index(role) for role in self.relations.values()], np.int32)
        values = facets["value"].combine_chunks().dictionary_encode()
        self._values: list[str] = values.dictionary.to_pylist()
        # One entry for each row of `facets`.
        self._items = pc.index_in(facets["item_id"], ids).to_numpy()
        self._roles = role_numbers[relations.indices.to_numpy()]
        self._value_numbers = values.indices.to_numpy()

        self._name_values()
        iris = pa.table({"iri": facets["iri"], "value": self._value_numbers}).drop_null()
        iris = iris.group_by("iri", use_threads=False).aggregate([("value", "min")]).to_pydict()
        self._iris = dict(zip(iris["iri"], iris["value_min"], strict=True))
        self._kind_iris = defaultdict(list)
        for iri, value in self._iris.items():
            if self._keys[value] in self.kinds:
                self._kind_iris[self._keys[value]].append(iri)
        self._by_item = _Index(self._items, len(catalogue))
        self.facet = lru_cache(REMEMBERED**2)(self._facet)
        self.having = lru_cache(REMEMBERED)(self._having)
        self.having_any = lru_cache(REMEMBERED)(self._having_any)
        self.lacking = lru_cache(REMEMBERED)(self._lacking)
        self.knowing = lru_cache(REMEMBERED)(self._knowing)
        self.reputed = lru_cache(REMEMBERED)(self._reputed)
        self.of = lru_cache(REMEMBERED**2)(self._of)

    def role_of(self, relation: str) -> str:
        name = _UNIT.sub("", relation).casefold().replace("_", " ") or relation  # "Price (€)"
        roles = (role for role, words in self.wording.roles.items() if name in (role, *words.relations))
        return next(roles, name)

    def name_of(self, role: str) -> str:
        """The release's own name for a role."""
        return (
            role
            if role in self.relations
            else next((n for n, r in self.relations.items() if r == role), role)
        )

    def _facet(self, key: str, roles: tuple[str, ...] = ()) -> Facet:
        """The value under those of `roles` that it has. Failing that, under the roles that it has most often."""
        found = self._roles[self._rows(key)]
        counts = np.bincount(found)
        in_order = sorted(np.flatnonzero(counts), key=lambda role: (found == role).argmax())
        uses = Counter({self.roles[role]: int(counts[role]) for role in in_order})
        is_kind, most = key in self.kinds, max(uses.values(), default=0)
        usual = tuple(role for role, count in uses.most_common() if is_kind or 3 * count >= most)
        stated = () if is_kind else tuple(role for role in roles if role in uses)
        return Facet(key, self.labels[key], stated or usual or (GENRE,), is_kind)

    def topic(self, words: str) -> Facet:
        """Words that a description may hold."""
        return Facet(words.casefold(), words, (DESCRIPTION,))

    @cached_property
    def levels(self) -> set[str]:
        """The keys of values such as yes and low, which mean nothing without their relation."""
        return set(map(key_of, self.wording.folded([*self.wording.present, *self.wording.absent])))

    @cached_property
    def switches(self) -> dict[str, Facet]:
        """By the key of its name, each relation whose values only say whether, or how much, an item has something."""
        is_level = np.array([key in self.levels for key in self._keys], bool)
        others = np.bincount(self._roles, ~is_level[self._value_numbers], len(self.roles))
        return {
            key_of(self.language.fold_name(role)): Facet(SWITCH + role, role, (role,))
            for role, count in zip(self.roles, others, strict=True)
            if not count
        }

    def key_named(self, name: str) -> str | None:
        whole, bare = (key_of(self.language.fold_name(form)) for form in (name, self._bare(name)))
        return self.names.meanings.get(whole) or self.names.meanings.get(bare)

    def keys_linked(self, iri: str) -> list[str]:
        """The facets behind a linked entity. A compound of kinds, such as romantic comedy, is each of them."""
        number = self._iris.get(iri)
        name = split_qualifier(iri_label(iri))[0] if number is None else self._values[number]
        return self.parts(key) if (key := self.key_named(name)) else self._kinds_in(name)

    def parts(self, key: str) -> list[str]:
        """A compound is read as its parts, unless the release uses it more than it does one of them."""
        parts = self._kinds_in(self.labels[key]) if key in self.kinds else []
        return parts if parts and self.uses(key) < min(map(self.uses, parts)) else [key]

    def uses(self, key: str) -> int:
        return len(self._rows(key))

    def description(self, item: int) -> str:
        return self.descriptions[item].as_py()

    @cached_property
    def old_and_new(self) -> tuple[Years, Years]:
        known = self.years[self.years > 0]
        old, new = map(int, np.quantile(known, [OLD_SHARE, 1 - NEW_SHARE]))
        return Years(None, old), Years(new, None)

    @cached_property
    def defining_words(self) -> set[str]:
        """Kinds that only the descriptions name."""
        definitions = self._definitions.dictionary_decode()
        counts = value_counts(pc.list_flatten(pc.utf8_split_whitespace(definitions)))
        return {word for word, count in counts.items() if count >= LEAST_DEFINITIONS and word.isalpha()}

    def _having_any(self, conditions: tuple[Condition, ...]) -> np.ndarray:
        return reduce(or_, map(self.having, conditions))

    def _lacking(self, conditions: tuple[Condition, ...]) -> np.ndarray:
        """The items that a refusal of the conditions together leaves."""
        left, first = ~reduce(and_, map(self._mentioning, conditions)), conditions[0]
        if isinstance(first, Years):
            return left & (self.years > 0)
        # An item of unknown genre may well be a horror film. One with no cast on record hardly has a given actor.
        return left & self.knowing(first.roles[0]) if first.is_kind else left

    def _mentioning(self, condition: Condition) -> np.ndarray:
        """The items that have it in any way, as a refusal means it."""
        if isinstance(condition, Years) or condition.is_kind or condition.is_switch:
            return self.having(condition)
        in_any_role = condition._replace(roles=tuple(self.roles))
        return self.having(in_any_role) | self.having(self.topic(condition.label))

    def _knowing(self, role: str) -> np.ndarray:
        """The items of which enough is known to say that they lack a value."""
        known = np.zeros(len(self.catalogue), bool)
        if role in self.roles:
            known[self._items[self._roles == self.roles.index(role)]] = True
        if role in (GENRE, DESCRIPTION):
            texts = self._definitions if role == GENRE else self.descriptions
            known |= (pc.binary_length(texts.dictionary).to_numpy() > 0)[texts.indices.to_numpy()]
        return known

    def _having(self, condition: Condition) -> np.ndarray:
        if isinstance(condition, Years):
            return (self.years >= (condition.first or 1)) & (self.years <= (condition.last or 9999))
        if condition.roles == (DESCRIPTION,):
            forms = [form for form, _ in self.language.common_forms(condition.label)]
            return self._holding(self._lowered, [condition.label, *forms])
        keys = self.wording.folded(self.wording.present) if condition.is_switch else [condition.key]
        rows = np.concatenate([self._rows(key_of(key)) for key in keys])
        in_roles = np.array([role in condition.roles for role in self.roles], bool)
        found = np.zeros(len(self.catalogue), bool)
        found[self._items[rows[in_roles[self._roles[rows]]]]] = True
        if condition.is_kind:
            found |= self._holding(self._definitions, self._spellings.get(condition.key, [condition.key]))
        return found

    def _reputed(self, condition: Condition) -> np.ndarray:
        """The items that people named in answer to a kind. Lists of kinds have gaps: a superhero film is action too."""
        if self._followers is not None and isinstance(condition, Facet) and condition.is_kind:
            index = self.catalogue.entity_index
            iris = self._kind_iris.get(condition.key, [])
            counts = self._followers[[index[iri] for iri in iris if iri in index]].sum(0)
            if counts.sum() >= LEAST_FOLLOWERS:
                is_typical = counts >= LEAST_LIFT * counts.sum() * self._followers_shares
                return (counts >= LEAST_FOLLOWING) & is_typical
        return np.zeros(len(self.catalogue), bool)

    @cached_property
    def _followers_shares(self) -> np.ndarray:
        assert self._followers is not None
        overall = self._followers.sum(0)
        return overall / overall.sum()

    def _holding(self, texts: pa.DictionaryArray, phrases: list[str]) -> np.ndarray:
        """`texts` are in lower case."""
        phrases = [phrase.lower().strip() for phrase in phrases]
        patterns = ("[ -]?".join(map(re.escape, phrase.split())) for phrase in phrases)
        pattern = "|".join(rf"\b{each}\b" if each.isascii() else each for each in patterns)
        # Their first letters rule out most texts, several times quicker than the pattern can.
        start = "|".join({re.escape(phrase.partition(" ")[0][:4]) for phrase in phrases})
        found = pc.match_substring_regex(texts.dictionary, start).to_numpy(zero_copy_only=False)
        likely = texts.dictionary.filter(found)
        found[found.nonzero()] = pc.match_substring_regex(likely, pattern).to_numpy(zero_copy_only=False)
        return found[texts.indices.to_numpy()]

    def _of(self, item: int) -> tuple[Fact, ...]:
        """An item's facts, each once."""
        rows = self._by_item[item]
        pairs = zip(self._roles[rows].tolist(), self._value_numbers[rows].tolist(), strict=True)
        facts = (Fact(self.roles[role], self._values[value], self._keys[value]) for role, value in pairs)
        return tuple({(fact.role, fact.key): fact for fact in facts}.values())

    def _rows(self, key: str) -> np.ndarray:
        return self._by_key[self._key_numbers.get(key, len(self._key_numbers))]

    @cached_property
    def _lowered(self) -> pa.DictionaryArray:
        texts = self.descriptions
        return pa.DictionaryArray.from_arrays(texts.indices, pc.utf8_lower(texts.dictionary))

    @cached_property
    def _definitions(self) -> pa.DictionaryArray:
        """What each description says its item is: "1999 american action comedy"."""
        pattern = self.wording.definition.replace("NOUN", "|".join(self.wording.cues["noun"]))
        found = pc.struct_field(pc.extract_regex(self.descriptions.dictionary, pattern), "kind").fill_null("")
        found = pc.replace_substring_regex(pc.utf8_lower(found), r"[^\pL\pN]+", " ")
        for name, *_ in self.wording.synonyms:
            if " " in name:  # live action is no action
                found = pc.replace_substring(found, name, key_of(name))
        return found.dictionary_encode().take(self.descriptions.indices)

    def _name_values(self) -> None:
        """Give each value a key, which "Comedy", "comedies" and "Comedy film" share."""
        uses = np.bincount(self._value_numbers, minlength=len(self._values))
        is_kind = self._kind_values(uses)
        synonyms = {
            word: words for words in map(self.wording.folded, self.wording.synonyms) for word in words
        }
        self._keys = [""] * len(self._values)
        self.labels: dict[str, str] = {}
        self.kinds: set[str] = set()
        self._spellings: dict[str, list[str]] = defaultdict(list)
        names: dict[str, str] = {}
        for number in np.lexsort((-uses, ~is_kind)).tolist():
            if is_kind[number] and self.language.fold_name(self._values[number]) not in synonyms:
                self._values[number] = self._bare(self._values[number])
            words = self.language.fold_name(self._values[number])
            key = self._keys[number] = names.setdefault(words, key_of(words))
            self.labels.setdefault(key, self._values[number])
            if is_kind[number]:
                self.kinds.add(key)
                for spelling in synonyms.get(words, [words]):
                    self._spellings[key].append(spelling)
                    for form, _ in self.language.common_forms(spelling):
                        names.setdefault(form, key)
        self.names = Phrases(names)
        self._key_numbers = {key: number for number, key in enumerate(self.labels)}
        numbers = np.array([self._key_numbers[key] for key in self._keys], np.int32)
        self._by_key = _Index(numbers[self._value_numbers], len(self.labels) + 1)  # the last is for no key

    def _kind_values(self, uses: np.ndarray) -> np.ndarray:
        """Which values are common nouns, such as genres or ingredients, and not names."""
        is_kind = np.zeros(len(self._values), bool)
        for number, role in enumerate(self.roles):
            values, counts = np.unique(self._value_numbers[self._roles == number], return_counts=True)
            commonest = [self._values[value] for value in values[np.argsort(-counts)[:20]]]
            are_names = 3 * sum(map(self.language.looks_like_person, commonest)) > len(commonest)
            if role == GENRE:
                is_kind[values] = True
            elif role != YEAR and counts.mean() >= KIND_USES and not are_names:
                is_kind[values[counts >= KIND_SHARE * len(self.catalogue)]] = True
        return is_kind

    def _bare(self, name: str) -> str:
        """Without a noun at its end: "Horror" for "Horror film"."""
        return self._last_noun.sub("", name)

    @cached_property
    def _last_noun(self) -> re.Pattern[str]:
        nouns = "|".join([*self.wording.cues["noun"], *self.wording.cues["class_noun"]])
        return re.compile(f"(?<=..){self.language.separator}(?:{nouns})$", re.IGNORECASE)

    def _kinds_in(self, name: str) -> list[str]:
        """The two kinds that a name consists of, if it does."""
        words = self.language.fold_name(name).split(" ")
        for cut in range(1, len(words)):
            keys = [self.key_named(" ".join(part)) or "" for part in (words[:cut], words[cut:])]
            if self.kinds.issuperset(keys) and name.casefold() not in self._compounds:
                return keys
        return []

    @cached_property
    def _compounds(self) -> set[str]:
        return {word for words in self.wording.synonyms for word in words}


class _Index:
    """The rows that hold each number."""

    def __init__(self, numbers: np.ndarray, count: int) -> None:
        self.order = np.argsort(numbers, kind="stable")
        self.starts = np.concatenate([[0], np.bincount(numbers, minlength=count).cumsum()])

    def __getitem__(self, number: int) -> np.ndarray:
        return self.order[self.starts[number] : self.starts[number + 1]]
