"""Words the answers to profile questions: one value or several, with a yes or a no where one was guessed."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import NamedTuple

from corpus.languages.chinese import CUES, LANGUAGE
from corpus.languages.language import any_of
from corpus.profiles.spec import SLOT, KeySpec, ProfileSpec
from corpus.profiles.values import agree
from corpus.text.folding import folded
from train.profile.augmentation import PHRASES, YOU
from train.profile.generation import Candidate, Writer, runs_of
from train.profile.profiles import Topic
from train.profile.understanding import INTERROGATIVE, Question

_A_NOT_A = re.compile(r"(\w{1,2})不(?=\1)")  # 是不是, 喜不喜欢
_HEDGE = f"(?:{CUES.fill('adverb')}|该不会|不会|难道|一定|真是|可能|是(?=[叫住在喜属]))"
_SUBJECT = re.compile(f"^(?:.*?[你您]|{CUES.fill('speaker')})?{_HEDGE}{{0,3}}")
_ENDING = re.compile(r"(?:对不对|是不是|[对是]?[吧吗么]|没错|真的|[不了的啊呀啦哦呢嘛\W])+$")
_ARTICLE = re.compile("(?<=^是)一?[个名位]")
# After these a bare yes or no could be read either way, or the value is not what is guessed.
_UNCLEAR = re.compile("[不没比你我他她]|以[上下]|左右|出头|[多后]$")


class Guess(NamedTuple):
    value: str
    verb: str  # what stood between the subject and the value
    ending: str


def guess_in(question: str, topic: Topic, key: KeySpec) -> Guess | None:
    """The least of a cleaned question that fills the slot of one of the topic's sentences."""
    claim = _claim(question)
    if INTERROGATIVE.search(question) or _UNCLEAR.search(claim):
        return None
    frames = {_claim(sentence.replace(SLOT, "_")) for sentence in (*topic.checks, *topic.answers)} - {"_"}
    frames |= {f"{verb}_{unit}" for verb in ("", "是") for unit in (*key.units, "") if key.units}
    guesses = []
    for verb, _, ending in (frame.partition("_") for frame in sorted(frames) if "_" in frame):
        value = claim[len(verb) : len(claim) - len(ending)]
        fits = value and claim == verb + value + ending
        if fits and (verb or LANGUAGE.is_number(value) or key.canonical(value) in topic.values):
            guesses.append(Guess(value, verb, ending))
    return min(guesses, key=lambda guess: len(guess.value), default=None)


def verdict(guess: Guess, value: str, topic: Topic, key: KeySpec) -> bool | None:
    """Whether the profile's value bears out the guess. None if that can't be told."""
    if LANGUAGE.is_number(guess.value) or LANGUAGE.is_number(topic.values[0] if topic.values else value):
        return _numbers_agree(guess, value, key)
    guessed = key.canonical(guess.value)
    if agree(key, guessed, value) or topic.covers(guessed, value):
        return True
    if any(word in guessed for word in topic.vague) or topic.covers(value, guessed):
        return None
    is_listed = any(listed in value for listed in topic.values)
    if guessed in topic.within:  # it may cover a value that no list has
        return False if is_listed or any(topic.covers(wide, value) for wide in topic.within) else None
    # An unknown word after a bare 是 may be another name for a listed value.
    return None if is_listed and guessed not in topic.values and guess.verb + guess.ending == "是" else False


@lru_cache(maxsize=8192)  # the sentences of every topic are read again for each post
def _claim(text: str) -> str:
    """What a sentence says of its subject: 是北京人 for 你也是北京人吧."""
    return _ARTICLE.sub("", _SUBJECT.sub("", _A_NOT_A.sub("", _ENDING.sub("", text))))


def _numbers_agree(guess: Guess, value: str, key: KeySpec) -> bool | None:
    """Only under one unit: 60kg may well be 120斤. 你有二十岁吗 asks for at least that."""
    unit = next((unit for unit in key.units if value.endswith(unit)), "")
    number = value.removesuffix(unit).strip()
    usual = re.search(f"{SLOT}({any_of(key.units)})", "".join(key.answers))
    if not (LANGUAGE.is_number(guess.value) and LANGUAGE.is_number(number)):
        return None
    if guess.ending and guess.ending != (unit or (usual[1] if usual else guess.ending)):
        return None
    return agree(key, guess.value, number) or (None if guess.verb.endswith(("有", "满")) else False)


VERDICTS = {True: ("是的", "对呀", "没错", "是啊"), False: ("不是", "不是哦", "不对", "猜错啦")}
INSISTING = ("是真的", "真的呀", "没骗你")
WITHHELD = "{}先保密"
FULL_WIDTH = str.maketrans(",?!:;", "，？！：；")


@dataclass(frozen=True)
class Answerer:
    """For one post. `allows` judges the texts before and after a value."""

    writer: Writer
    spec: ProfileSpec
    topics: Mapping[str, Topic]
    known_runs: Mapping[str, set[str]]  # by key, the runs of characters in the wordings that were learnt
    values: Mapping[str, str]
    allows: Callable[[str, str], bool]
    random: Random

    def answer(self, questions: Sequence[Question], insist: bool = False) -> Candidate:
        """At least one of the questions is about a key of the profile."""
        variant = self.writer.network.settings.variant
        if variant == "value_only":
            stated = [self.values[q.label] for q in questions if q.label in self.values]
            return Candidate("，".join(stated), "composed")
        verdicts = [None if insist else self._verdict(question) for question in questions]
        is_part = insist or len(questions) > 1 or verdicts[0] is not None
        parts = [self.random.choice(INSISTING)] if insist else []
        for question, right in zip(questions, verdicts, strict=True):
            if right is not None:
                parts.append(self.random.choice(VERDICTS[right]))
            parts.append(self._statement(question.label, is_part))
        is_decoded = (
            not is_part
            and questions[0].label in self.spec.keys
            and parts[0] != self.values[questions[0].label]
        )
        return Candidate("，".join(parts), "generated" if is_decoded else "composed")

    def known_guesses(self, post: str) -> list[Question]:
        """A guess in few words, as in 你双鱼?, or at a rare name, is known by its value."""
        for key, value in self.values.items():
            topic = self.topics[key]
            guess = guess_in(post, topic, self._key_spec(key)) if YOU.match(post) else None
            if (
                guess
                and len(guess.value) > 1
                and guess.value in (folded(value), *topic.values)
                and not LANGUAGE.is_number(guess.value)
            ):
                return [Question(key, post, 1)]
        return []

    def _verdict(self, question: Question) -> bool | None:
        if question.label not in self.values:
            return None
        topic, key = self.topics[question.label], self._key_spec(question.label)
        guess = guess_in(question.text, topic, key)
        return verdict(guess, folded(self.values[question.label]), topic, key) if guess else None

    def _statement(self, key: str, is_part: bool) -> str:
        """As a part of a longer reply, it is one plain clause."""
        if key not in self.values:
            return WITHHELD.format(self._noun(key))
        for before, after in self._wordings(key):
            is_plain = (
                before.startswith("我")
                and (before + after).isalnum()
                and not re.search(CUES.fill("adverb"), before)
            )
            if (is_plain or not is_part or self._starts_at_value) and self.allows(before, after):
                return written_out(before) + self.values[key] + written_out(self._ending(key, after, is_part))
        return self.values[key]

    def _wordings(self, key: str) -> Iterator[tuple[str, str]]:
        if key in self.spec.keys:
            drawn = self.writer.wordings(key, backward=not self._starts_at_value)
            is_checked = self.writer.network.settings.variant == "full" and self.known_runs[key]
            yield from (
                halves for halves in drawn if not is_checked or runs_of(*halves) <= self.known_runs[key]
            )
            return
        topic = self.topics[key]
        answers = topic.answers or [f"我的{noun}是{SLOT}" for noun in topic.nouns[:1]]
        for answer in self.random.sample(answers, len(answers)):
            before, _, after = answer.partition(SLOT)
            yield before, after

    def _ending(self, key: str, after: str, is_part: bool) -> str:
        """A value that brings its own unit (60kg, 三个月) or is a whole word (帅哥) takes none from the decoder."""
        spec, plain = self._key_spec(key), folded(self.values[key])
        if (
            plain.endswith(tuple(spec.units))
            or spec.canonical(plain) != plain
            or re.search("[A-Za-z]$", plain)
            or (LANGUAGE.is_number(spec.values[0]) and not LANGUAGE.is_number(plain))
        ):
            after = re.sub(f"^{any_of(spec.units)}", "", after)
        if plain.endswith("人"):  # 北京人 for a city
            after = after.removeprefix("人")
        return after.rstrip("".join(PHRASES.particles)) if is_part else after

    def _key_spec(self, key: str) -> KeySpec:
        return self.spec.keys.get(key) or KeySpec.model_construct(questions=[], values=[self.values[key]])

    def _noun(self, key: str) -> str:
        return next(iter(self.topics[key].nouns if key in self.topics else []), "别的")

    @property
    def _starts_at_value(self) -> bool:
        return self.writer.network.settings.variant == "forward_from_value"


def written_out(text: str) -> str:
    """Cleaning folded Chinese punctuation to ASCII. A reader expects it back."""
    return text.translate(FULL_WIDTH)
