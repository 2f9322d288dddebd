"""Varies the profile spec's examples, so that a few dozen questions a key teach many wordings."""

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random

import rjieba
from pydantic import BaseModel

from corpus.profiles.spec import SLOT, ProfileSpec
from dialoom.core.yaml_files import read_yaml

YOU = re.compile("[你您]")
KEY_NOUN = re.compile(r"你的(\w{2,3}?)(?:是|在|能|[吗呢吧]?$)")
CLAUSE_END = re.compile(r"[,。?!~;…]")
BEFORE_A_THING = ("你", "你的", "你们", "你家", "这", "这个", "那个")
CLAUSES_TAGGED = 10_000
END_MARKS = ("", "", "", "?", "?", "。", "!", "~", "??")


class Lines(BaseModel, extra="forbid", frozen=True):
    openings: list[str]
    closings: list[str]

    def compose(self, noun: str | None, random: Random) -> list[str]:
        """Every reply that the halves make, in random order but with those that take up the noun first."""
        lines = [
            f"{first},{last}"
            for first in self.openings
            if noun or "{}" not in first
            for last in self.closings
        ]
        random.shuffle(lines)
        return [line.format(noun) for line in sorted(lines, key=lambda line: "{}" not in line)]


class Mood(Lines, frozen=True):
    cues: list[str]


class Phrases(BaseModel, extra="forbid", frozen=True):
    """The lists of augmentation.yaml, which explains them."""

    listeners: list[str]
    relatives: list[str]
    strangers: list[str]
    guess_openers: list[str]
    openers: list[str]
    closers: list[str]
    particles: list[str]
    interjections: list[str]
    asking_back: list[str]
    guesses: list[str]
    guess_adverbs: list[str]
    noun_questions: list[str]
    noun_remarks: list[str]
    value_remarks: list[str]
    other_questions: list[str]
    synonyms: list[list[str]]
    refusals: Lines
    turning_away: Lines
    listening: Lines
    not_knowing: Lines
    moods: dict[str, Mood]


PHRASES = Phrases.model_validate(read_yaml(Path(__file__).with_name("augmentation.yaml")))
SYNONYMS = {word: group for group in PHRASES.synonyms for word in group}
SWAPPABLE = re.compile("|".join(word for group in PHRASES.synonyms for word in group[:2]))


class PostWriter:
    """Draws posts that ask for a key, and near misses that do not.

    Both kinds get the same decoration, so the decoration itself says nothing about the label.
    """

    def __init__(
        self, spec: ProfileSpec, other_questions: Sequence[str], small_talk: Sequence[str], random: Random
    ) -> None:
        self.spec, self.other_questions, self.random = spec, other_questions, random
        clauses = (CLAUSE_END.split(post)[0] for post in small_talk)
        self.clauses = [clause for clause in clauses if 2 <= len(clause) <= 10] or PHRASES.particles
        self.things = _other_nouns(self.clauses[:CLAUSES_TAGGED], spec)
        self.nouns = {
            name: [noun for question in key.questions for noun in KEY_NOUN.findall(question)]
            for name, key in spec.keys.items()
        }
        self.statements = {
            name: [answer for answer in key.answers if answer.startswith("我") and "," not in answer]
            for name, key in spec.keys.items()
        }
        self.value_patterns = {
            name: re.compile("|".join(map(re.escape, sorted(key.values, key=len, reverse=True))))
            for name, key in spec.keys.items()
        }

    def question(self, key: str) -> str:
        return self._as_question(self._plain_question(key))

    def near_miss(self, key: str) -> str:
        if self._sometimes(0.04):  # a small corpus has no post as short as "哦", and many questions end so
            return self._pick(PHRASES.particles + PHRASES.interjections) + self._pick(END_MARKS)
        if self._sometimes(0.22):
            return self._as_question(self._pick(self.other_questions))
        draw, negatives = self.random.random(), self.spec.keys[key].negatives
        if draw < 0.45 and negatives:
            return self.decorate(self._other_value(key, self._pick(negatives)))
        if draw < 0.53 and self.nouns[key]:
            return self.decorate(self._pick(PHRASES.noun_remarks).format(self._pick(self.nouns[key])))
        if draw < 0.6 and self.statements[key]:
            return self.decorate(self._statement(key))
        question = self._plain_question(key)
        if draw < 0.65 or len(YOU.findall(question)) != 1:
            return self.decorate(self._pick(PHRASES.value_remarks).format(self._value(key)))
        return self.decorate(self._about_another(question))

    def decorate(self, text: str) -> str:
        if self._sometimes(0.35):
            text = SWAPPABLE.sub(lambda word: self._pick([word[0], self._pick(SYNONYMS[word[0]])]), text)
        if self._sometimes(0.3):
            text = text.rstrip("".join(PHRASES.particles)) + self._pick(PHRASES.particles)
        if self._sometimes(0.15):
            text = self._pick(PHRASES.openers) + text
        elif self._sometimes(0.15):
            text = self._pick(self.clauses) + self._pick([",", ",", ""]) + text
        if self._sometimes(0.08):
            text += self._pick(PHRASES.closers)
        elif self._sometimes(0.06):
            text += "," + self._pick(self.clauses)
        if self._sometimes(0.3):
            text = text.replace(",", "")
        return text + self._pick(END_MARKS)

    def _as_question(self, text: str) -> str:
        if self._sometimes(0.2):
            text = YOU.sub(self._pick(PHRASES.listeners), text, count=1)
        elif self._sometimes(0.08) and len(text) > 5:
            text = text.removeprefix("你")
        return self.decorate(text)

    def _plain_question(self, key: str) -> str:
        draw = self.random.random()
        if draw < 0.08 and self.nouns[key]:
            return self._pick(PHRASES.noun_questions).format(self._pick(self.nouns[key]))
        if draw < 0.13 and self.statements[key]:
            return self._statement(key) + self._pick(PHRASES.asking_back)
        if draw < 0.22 and self.statements[key]:
            subject = "你" + self._pick(["", self._pick(PHRASES.guess_adverbs)])
            claim = self._statement(key).replace("我", subject, 1).rstrip("".join(PHRASES.particles))
            return self._pick(PHRASES.guesses).format(claim.replace("是不是是", "是不是"))
        if draw < 0.28 and self.spec.keys[key].checks:
            return self._pick(self.spec.keys[key].checks).replace(SLOT, self._value(key))
        return self._other_value(key, self._pick(self.spec.keys[key].questions))

    def _about_another(self, question: str) -> str:
        draw = self.random.random()
        if draw < 0.2 and "我" not in question:
            return self._pick(["", *PHRASES.guess_openers]) + YOU.sub("我", question)
        if draw < 0.45:
            return YOU.sub(self._pick(PHRASES.strangers), question)
        if draw < 0.7 and self.things:
            return YOU.sub(self._pick(BEFORE_A_THING) + self._pick(self.things), question)
        return YOU.sub(self._pick("你你你我") + self._pick(PHRASES.relatives), question)

    def _statement(self, key: str) -> str:
        return self._pick(self.statements[key]).replace(SLOT, self._value(key))

    def _other_value(self, key: str, text: str) -> str:
        """Swaps a lone value. One character is too often a part of another word."""
        found = self.value_patterns[key].findall(text)
        if len(found) == 1 and len(found[0]) > 1 and self._sometimes(0.6):
            return text.replace(found[0], self._value(key))
        return text

    def _value(self, key: str) -> str:
        return self._pick(self.spec.keys[key].values)

    def _pick(self, choices: Sequence[str]) -> str:
        return self.random.choice(choices)

    def _sometimes(self, chance: float) -> bool:
        return self.random.random() < chance


def _other_nouns(texts: Sequence[str], spec: ProfileSpec) -> list[str]:
    """Nouns that name neither a key nor the listener. No list holds all that 你的…多大 can be asked of."""
    taken = " ".join(PHRASES.listeners + [text for key in spec.keys.values() for text in key.questions])
    nouns = {word for text in texts for word, tag in rjieba.tag(text) if tag == "n" and len(word) > 1}
    return sorted(noun for noun in nouns if noun not in taken)
