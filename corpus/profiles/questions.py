"""Tells by patterns which keys a post asks its listener for."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.languages.chinese import CUES, LANGUAGE
from corpus.languages.language import either
from corpus.profiles.matching import KeyScreen
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec
from corpus.profiles.values import SELF, Claim, Evidence, ValueFinder, blank_emoticons

# Without "you", a question is for the listener only if the post says little else.
MAX_OTHER_CHARACTERS = 4


class Question(NamedTuple):
    key: str
    clear: bool = True  # "在哪里" may as well be about a shop, and then only the reply can tell.
    guess: bool = False  # A reply to "你在北京吗" often names a city without giving its speaker's.

    @property
    def needs(self) -> Evidence:
        """How plainly a reply must give a value to count as the answer."""
        return Evidence.MENTIONED if self.clear and not self.guess else Evidence.FOLLOWS_SELF


class Reading(NamedTuple):
    """What a post on a key's topic asks for."""

    key: str | None
    questions: list[Question]
    positive: bool | None  # None: too unsure to train on
    labelled_by: str
    topics: Sequence[str] = ()


class KeyQuestions:
    """The questions for one key."""

    def __init__(self, name: str, key: KeySpec) -> None:
        self.name = name
        values = key.any_value
        asks = either(key.asks).replace(SLOT, values)
        examples = either(_predicates(key.questions))
        guesses = either(
            [*key.guesses, *_predicates([CUES.check_end.sub("", check) for check in key.checks])]
        )
        guesses = guesses.replace(SLOT, values)
        self.addressed = re.compile(CUES.fill("addressed_question", asks=either([asks, examples])))
        self.bare = re.compile(CUES.fill("bare_question", asks=asks))
        self.guessed = re.compile(CUES.fill("addressed_guess", guesses=guesses))
        self.hinted = re.compile(CUES.fill("hinted_question", asks=asks, guesses=guesses))
        # Keys made from examples share topic words, so each post meets many. This rules most out at once.
        self.wording = re.compile("" if key.asks else either([examples, guesses]))
        self.examples = frozenset(map(_bare_words, key.questions))
        self.unclear = re.compile(key.unclear or either([]))

    def find(self, post: str) -> Question | None:
        found = self._by_patterns(post) if self.wording.search(post) else None
        return found or (Question(self.name) if _bare_words(post) in self.examples else None)

    def _by_patterns(self, post: str) -> Question | None:
        addressed = self.addressed.search(post)
        if addressed and _really_asked(post[: addressed.start()], addressed[0]):
            return Question(self.name)
        guess = self.guessed.search(post)
        if guess and (guess["marked"] or CUES.a_not_a.search(guess[0])):
            return Question(self.name, guess=True)
        return self._without_you(post)

    def _without_you(self, post: str) -> Question | None:
        found = self.bare.search(post)
        if not found:
            return None
        if CUES.ends_in_listener.search(found[0]) and not post[found.end() :][:1].isalnum():
            return Question(self.name)
        rest = post[: found.start()] + post[found.end() :]
        others = len(CUES.function_word.sub("", rest))
        if CUES.something_else.search(rest) or others > MAX_OTHER_CHARACTERS:
            return None
        if not self.unclear.fullmatch(found["question"]) or CUES.address.search(found[0]):
            return Question(self.name)
        # With no subject, "is" points at something: a picture, or what was said before.
        return None if others or CUES.copula.search(found["question"]) else Question(self.name, clear=False)


class QuestionFinder:
    """Takes cleaned text: simplified script and half-width punctuation."""

    def __init__(self, spec: ProfileSpec) -> None:
        self.spec, self.values = spec, ValueFinder(spec)
        self.keys = {name: KeyQuestions(name, key) for name, key in spec.keys.items()}
        topics = {name: _topic(key) for name, key in spec.keys.items()}
        patterns = {name: pattern for name, (_, pattern) in topics.items() if pattern}
        words = {name: words for name, (words, _) in topics.items()}
        self.screen = KeyScreen(words, patterns | {"": CUES.asked_back.pattern})

    def topics(self, posts: pa.Array, max_length: int) -> dict[int, list[str]]:
        """The keys that each post is on the topic of, by row. A post that only asks back has none."""
        rows = np.flatnonzero(pc.less_equal(pc.utf8_length(posts), max_length))
        return {row: list(filter(None, keys)) for row, keys in self.screen.keys_by_row(posts, rows).items()}

    def questions(self, post: str, topics: list[str]) -> list[Question]:
        """Those of the post's topics that it asks for."""
        post = blank_emoticons(post)
        return list(filter(None, (self.keys[key].find(post) for key in topics))) or self._asked_back(post)

    def hints_at(self, post: str, key: str) -> bool:
        """Whether the post has the words of a question for `key`, and names nobody else whom it could be about."""
        return _hints_at(post, self.keys[key])

    def _asked_back(self, post: str) -> list[Question]:
        """The question of a post such as "我二十,你呢", which gives a value and asks for the listener's."""
        found = CUES.asked_back.search(post)
        if not found or len(post) - found.end() > MAX_OTHER_CHARACTERS:
            return []
        told = post[: found.start()]
        claims = self.values.claims(told) or list(self._bare_values(told))
        return [Question(claim.key) for claim in claims if len(told) - claim.end <= MAX_OTHER_CHARACTERS][:1]

    def _bare_values(self, text: str) -> Iterator[Claim]:
        for key, values in self.values.keys.items():
            claim = self.values.answer(key, text, Evidence.FILLS_CLAUSE)
            # A bare number of three digits is as likely a height or a mark.
            if claim and (
                len(claim.value) < 3 if LANGUAGE.is_number(claim.value) else claim.value in values.listed
            ):
                yield claim


def about_another(post: str) -> bool:
    """Whether the last subject of the last clause is the speaker, or some third person or thing."""
    last_clause = CUES.gap.split(CUES.final_punctuation.sub("", post))[-1]
    after_listener = CUES.listener_alone.split(last_clause)[-1]
    return any(subject.search(after_listener) for subject in (SELF, CUES.other_person, CUES.something_else))


@lru_cache(8)  # a post's responses follow each other
def _hints_at(post: str, key: KeyQuestions) -> bool:
    found = key.wording.search(post) and key.hinted.search(post)
    return found is not None and not about_another(post[: found.start()])


def _really_asked(before: str, question: str) -> bool:
    """Rules out "我知道你是谁", and a mere noun inside a statement, as in "我很羡慕你的年龄"."""
    return not CUES.already_known.search(before) and bool(
        CUES.interrogative.search(question) or CUES.asking_verb.search(before)
    )


@lru_cache(1)  # each of a post's topics asks
def _bare_words(post: str) -> str:
    return CUES.final_particles.sub("", CUES.gap.sub("", post))


def _predicates(questions: list[str]) -> list[str]:
    """Example questions that begin with "you", less that word and the final particles."""
    return [found["predicate"] for found in map(CUES.example_question.fullmatch, questions) if found]


def _topic(key: KeySpec) -> tuple[list[str], str]:
    """As words and a pattern. Without `topic`: the values, and what the questions hold besides function words."""
    if not key.topic:
        words = [word for question in key.questions for word in CUES.function_word.sub(" ", question).split()]
        return [*words, *key.questions, *key.listed_values], ""
    rest, takes_any_value = re.subn(rf"^{SLOT}\||(?<!\\)\|{SLOT}$", "", key.topic)
    pattern = rest.replace(SLOT, key.any_value)
    return (
        (key.listed_values, either(filter(None, [pattern, key.value_pattern])))
        if takes_any_value
        else ([], pattern)
    )
