"""Tells by patterns which keys a post asks its listener for."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.profiles import grammar
from corpus.profiles.grammar import (
    ADDRESS,
    ADVERBS,
    BREAK,
    HEDGE,
    LISTENER,
    OPENER,
    PARTICLE,
    YES_OR_NO,
    any_of,
    either,
)
from corpus.profiles.numbers import is_number
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec
from corpus.profiles.values import SELF, Evidence, ValueFinder

# Much chat has no punctuation, so a final particle or the next pronoun also ends a question.
QUESTION_END = f"(?:{PARTICLE}*{YES_OR_NO}?(?:$|{BREAK}|{LISTENER}|{ADDRESS}|我)|[的了]?[啊呀呢])"
GUESS_END = rf"[的了]?(?:{YES_OR_NO}|[啊呀]|[啦哦哇阿]?\?)"
YOU = f"(?<![给跟和与让对比被替帮像找陪爱想]){LISTENER}{HEDGE}{{0,5}}"
CLAUSE_START = f"(?:^|{BREAK}|[吗啊呀呢啦])(?:{OPENER}|{ADDRESS}){{0,6}}"

ASKED_BACK = re.compile("[你您]的?[呢捏嘞咧]")
INTERROGATIVE = re.compile(r"[几多哪那谁啥何咩吗么贵?]|神马|还是|是.*是|的.*的")
ASKING_VERB = re.compile(f"(?:^|{BREAK}|{OPENER}|{ADDRESS}|[问说下]|知道|好奇)$")
ALREADY_KNOWN = re.compile("(?:(?<![不想])知道|以为|猜到|不管|无论)$")
A_NOT_A = re.compile(r"(.)不\1|不会|还是.")
SOMETHING_ELSE = re.compile("那[个是只种款位家]|这(?![么样])|[他她它]")
FUNCTION_WORDS = re.compile(
    f"{LISTENER}|{HEDGE}|{PARTICLE}|{YES_OR_NO}|{OPENER}|什么|怎么|多少|哪[个里种些]?|[啥几我是有在不没家]|{BREAK}"
)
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


class KeyQuestions:
    """The questions for one key."""

    def __init__(self, name: str, key: KeySpec) -> None:
        self.name = name
        values = grammar.value_pattern(key)
        self.topic = (key.topic or _topic_words(key)).replace(SLOT, values)
        asks = either(key.asks).replace(SLOT, values)
        examples = either(_predicates(key.questions))
        guesses = either([*key.guesses, *_predicates([check.rstrip("吗么吧?") for check in key.checks])])
        guesses = guesses.replace(SLOT, values)
        self.addressed = re.compile(f"{YOU}的?(?:{asks}|{examples}){QUESTION_END}")
        self.bare = re.compile(f"{CLAUSE_START}(?P<question>{ADVERBS}{asks}){QUESTION_END}")
        self.guessed = re.compile(f"{YOU}的?{guesses}(?:(?P<marked>{GUESS_END})|{QUESTION_END})")
        self.hinted = re.compile(f"(?:{asks}{QUESTION_END}|(?:[也都还]|{CLAUSE_START}){guesses}{GUESS_END})")
        self.examples = frozenset(map(_bare_words, key.questions))
        self.unclear = re.compile(key.unclear or either([]))

    def find(self, post: str) -> Question | None:
        if (found := self.addressed.search(post)) and _really_asked(post[: found.start()], found[0]):
            return Question(self.name)
        if (found := self.guessed.search(post)) and (found["marked"] or A_NOT_A.search(found[0])):
            return Question(self.name, guess=True)
        if found := self.bare.search(post):
            rest = post[: found.start()] + post[found.end() :]
            if re.search(f"{LISTENER}$", found[0]) and not post[found.end() :][:1].isalnum():
                return Question(self.name)
            others = len(FUNCTION_WORDS.sub("", rest))
            if not SOMETHING_ELSE.search(rest) and others <= MAX_OTHER_CHARACTERS:
                if not self.unclear.fullmatch(found["question"]) or re.search(ADDRESS, found[0]):
                    return Question(self.name)
                # With no subject, 是 points at something: a picture, or what was said before.
                if not others and "是" not in found["question"]:
                    return Question(self.name, clear=False)
        return Question(self.name) if _bare_words(post) in self.examples else None


class QuestionFinder:
    """Takes cleaned text: simplified script and half-width punctuation."""

    def __init__(self, spec: ProfileSpec, values: ValueFinder) -> None:
        self.keys = {name: KeyQuestions(name, key) for name, key in spec.keys.items()}
        self.values = values

    def topics(self, posts: pa.Array, max_length: int) -> dict[int, list[str]]:
        """The keys that each post is on the topic of, by row. Arrow does this, so Python sees few posts."""
        rows = np.flatnonzero(pc.less_equal(pc.utf8_length(posts), max_length))
        any_topic = either([ASKED_BACK.pattern, *(key.topic for key in self.keys.values())])
        rows = rows[np.flatnonzero(pc.match_substring_regex(posts.take(rows), any_topic))]
        topics: dict[int, list[str]] = {row: [] for row in rows.tolist()}
        posts = posts.take(rows)
        for name, key in self.keys.items():
            for row in rows[np.flatnonzero(pc.match_substring_regex(posts, key.topic))].tolist():
                topics[row].append(name)
        return topics

    def questions(self, post: str, topics: list[str]) -> list[Question]:
        """Those of the post's topics that it asks for."""
        post = grammar.blank_emoticons(post)
        return [found for key in topics if (found := self.keys[key].find(post))] or self._asked_back(post)

    def hints_at(self, post: str, key: str) -> bool:
        """Whether the post has the words of a question for `key`, and names nobody else whom it could be about."""
        found = self.keys[key].hinted.search(post)
        return found is not None and not about_another(post[: found.start()])

    def _asked_back(self, post: str) -> list[Question]:
        """The question of a post such as "我二十,你呢", which gives a value and asks for the listener's."""
        found = ASKED_BACK.search(post)
        if not found or len(post) - found.end() > MAX_OTHER_CHARACTERS:
            return []
        told = post[: found.start()]
        claims = self.values.claims(told) or [
            claim
            for key, values in self.values.keys.items()
            if (claim := self.values.answer(key, told, Evidence.FILLS_CLAUSE))
            # A bare number of three digits is as likely a height or a mark.
            and (len(claim.value) < 3 if is_number(claim.value) else claim.value in values.listed)
        ]
        return [Question(claim.key) for claim in claims if len(told) - claim.end <= MAX_OTHER_CHARACTERS][:1]


def about_another(post: str) -> bool:
    """Whether the last subject of the last clause is the speaker, or some third person or thing."""
    after_listener = re.split(f"{LISTENER}(?!{grammar.KIN})", re.split(BREAK, post.rstrip("?!。.~ "))[-1])[-1]
    return any(subject.search(after_listener) for subject in (SELF, grammar.OTHER_PERSON, SOMETHING_ELSE))


def _really_asked(before: str, question: str) -> bool:
    """Rules out "我知道你是谁", and a mere noun inside a statement, as in "我很羡慕你的年龄"."""
    return not ALREADY_KNOWN.search(before) and bool(
        INTERROGATIVE.search(question) or ASKING_VERB.search(before)
    )


def _bare_words(post: str) -> str:
    return re.sub(BREAK, "", post).rstrip("啊呀呢啦哦")


def _predicates(questions: list[str]) -> list[str]:
    """Example questions that begin with "you", less that word and the final particles."""
    found = (re.fullmatch(rf"[你您]的?([\w<>]{{3,}}?){PARTICLE}*\W*", question) for question in questions)
    return [match[1] for match in found if match]


def _topic_words(key: KeySpec) -> str:
    """For a key without `topic`: its values, and what its questions hold besides function words."""
    words = [word for question in key.questions for word in FUNCTION_WORDS.sub(" ", question).split()]
    return any_of([*words, *key.questions, *grammar.listed_values(key)])
