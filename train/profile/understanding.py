"""Works out what a post asks about the bot, in the light of the user's earlier posts."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
import rjieba
from scipy import linalg, sparse

from corpus.languages.language import any_of
from corpus.profiles.spec import SLOT
from corpus.text.preparer import TextPreparer
from train.profile.augmentation import PHRASES, SWAPPABLE, SYNONYMS, YOU
from train.profile.detector import NGRAM_BUCKETS, hashed_ngrams
from train.profile.network import ProfileNetwork
from train.profile.ngrams import inverse_frequencies, unit_rows
from train.profile.profiles import Topic, built_in

# Labels that are no key of a profile.
AGAIN, DOUBT, SOMEBODY_ELSE = "<again>", "<doubt>", "<somebody else>"
DETECTOR_SHARE = 0.35  # of a trained key's score; the classifier gives the rest
ASKED_FROM = 0.31
UNTRAINED_FROM = 0.25  # from here an untrained topic goes before the detector's keys
SUSPECTED_FROM = 0.2  # from here small talk must not read as an answer
CLAUSE_FROM = 0.5  # a post has several clauses, and so several chances of a false alarm
UNADDRESSED_CLAUSE_FROM = 0.7
TURNED_FROM = 0.42  # for a statement of the user's that 你呢 turns into a question
MOST_CLAUSES = 8
LOOK_BACK = 4  # earlier posts of the user
SUBJECTLESS_LENGTH = 6  # a longer clause without 你 has a subject of its own, as 这首歌叫什么名字 does
MOST_EXAMPLES = 3000  # the kernel's size is their square
RIDGE = 0.1
OTHER_FORM_SHARE = 0.7  # of the likeness of two posts, for each mark of form that only one has
SAME_FROM = 0.5  # the share of their character pairs from which two questions count as one
NOUN_QUESTIONS = (
    "你的{}是什么",
    "你{}是啥",
    "说说你的{}",
    "你的{}",
    "你是什么{}",
    "你的{}是多少",
    "你有{}吗",
)
LIKING_QUESTIONS = ("你最喜欢的{}是什么", "你喜欢什么{}")
NOUN_REMARKS = ("{}不重要", "你的{}真不错", "我的{}是什么")

type Examples = dict[str, str | None]  # texts and their labels

INTERROGATIVE = re.compile("什么|啥|神马|哪|几|多[大少重高沉]|谁|怎么|如何|男.{0,2}女|还是|或者?|贵[姓庚]")
_LEAD_IN = re.compile(
    r"^(?:(?:那么?|所以|请问|话说|对了|问一下|你?(?:能不能|可以|能)?告诉我|我(?:很|好)?(?:想知道|想问问?|好奇)),?)+(?=.*你)"
)
_TAIL = re.compile(r"(?<=.)[啊呀啦哦哇哈呐\W]+$")
_SAME_WORD = str.maketrans("您妳跟么", "你你和吗")
_CLAUSE_BREAK = re.compile(r"[,。?!;~、…\s]+|还有|以及|(?<![我你他她])[和跟与](?![我你他她])")
_PERSON = re.compile("[我你您他她它]")
_OF_A_STRANGER = re.compile("[^你您]*[他她它佢][^你您]*")
_OF_A_RELATIVE = re.compile(f"[你您](?:的?{any_of(PHRASES.relatives)}|[的家][猫狗])[^你您]*$")
_POLAR = re.compile(r"[吗么吧]$|(\w)不\1")
_MARKS_OF_FORM = (YOU, re.compile("我"), INTERROGATIVE)
_YOURS = "[你您](?:的|自己|那边|们?那里?)?"
_AND_YOU = re.compile(rf"(?:那么?|所以)?,?{_YOURS}[呢呐捏咧嘞勒]\W*|那?[你您]\?+|(?:该|换|轮到)你了?\W*")
_WHAT_ABOUT = re.compile(r"(?:那么?|还有)?,?(?:[你您]的?)?(\w{1,8}?)[呢呐]\W*")


def bare(post: str) -> str:
    """A cleaned post without the words around a question that change nothing."""
    return _TAIL.sub("", _LEAD_IN.sub("", post.replace("什么", "啥").translate(_SAME_WORD)))


def completed(post: str, earlier: Sequence[str]) -> str:
    """A bare 你呢 with what it refers to before it."""
    return f"{earlier[-1]},{post}" if earlier and _AND_YOU.fullmatch(post) else post


class TopicClassifier:
    """Kernel ridge regression on character n-grams. It is fitted in a moment, so a new topic needs no training.

    Shared words count for less between posts of different forms: 我是天秤座 says little about 你是天秤座吗.
    """

    def __init__(self, topics: Mapping[str, Topic], trained: Sequence[str], own: Sequence[str] = ()) -> None:
        examples = _examples(topics, trained, own)
        self.labels, texts = [*topics, AGAIN, DOUBT], list(examples)
        ngrams = _ngrams(texts)
        self.rarity = inverse_frequencies(ngrams) ** 0.5
        self.examples, self.forms = unit_rows(ngrams, self.rarity).T.tocsr(), _forms(texts)
        targets = np.array(
            [[label == name for name in self.labels] for label in examples.values()], np.float32
        )
        kernel = self._likeness(self.examples.T, self.forms)
        kernel[np.diag_indices_from(kernel)] += RIDGE
        self.weights = linalg.cho_solve(linalg.cho_factor(kernel, overwrite_a=True), targets)

    def scores(self, posts: Sequence[str]) -> list[dict[str, float]]:
        """For each cleaned post and label, about 1 if it is like the label's examples, and about 0 if not."""
        rows = self._likeness(unit_rows(_ngrams(posts), self.rarity), _forms(posts)) @ self.weights
        return [dict(zip(self.labels, row, strict=True)) for row in rows.tolist()]

    def _likeness(self, rows: sparse.sparray, forms: np.ndarray) -> np.ndarray:
        """[rows, examples]"""
        differences = np.bitwise_count(forms[:, None] ^ self.forms)
        return (rows @ self.examples).toarray() * np.float32(OTHER_FORM_SHARE) ** differences


def _forms(texts: Sequence[str]) -> np.ndarray:
    """A bit for each mark of form that a text has."""
    return np.packbits([[bool(mark.search(text)) for mark in _MARKS_OF_FORM] for text in texts], 1)[:, 0]


def _ngrams(texts: Sequence[str]) -> sparse.csr_array:
    rows = [sorted(set(hashed_ngrams(bare(text)))) for text in texts]
    starts, columns = np.cumsum([0, *map(len, rows)]), np.concatenate(rows)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), NGRAM_BUCKETS))


def _examples(topics: Mapping[str, Topic], trained: Sequence[str], own: Sequence[str]) -> Examples:
    """Later examples replace earlier ones that ask the same: the spec has 你多高 only as no question of weight."""
    general, most = built_in(), MOST_EXAMPLES // len(topics)
    topics = {name: _widened(topic) if name in own else topic for name, topic in topics.items()}
    of_topic = {name: _topic_examples(name, topic, most) for name, topic in topics.items()}
    examples: Examples = dict.fromkeys([*PHRASES.other_questions, *general.small_talk])
    examples |= dict.fromkeys(general.again, AGAIN) | dict.fromkeys(general.doubt, DOUBT)
    for name in trained:
        examples |= of_topic.pop(name)
    for name in sorted(of_topic, key=own.__contains__):
        weaker = [
            text
            for text, label in examples.items()
            if text.startswith("你") and (label is None or (name in own and label in topics))
        ]
        for text in _alike(weaker, topics[name].questions):
            del examples[text]
        examples |= of_topic[name]
    return examples


def _widened(topic: Topic) -> Topic:
    """A few questions, with more that follow from their nouns and from common synonyms."""
    asked = topic.questions[:20]
    nouns = {word for text in asked for word, tag in rjieba.tag(text) if tag in ("n", "vn") and len(word) > 1}
    more = [form.format(noun) for noun in sorted(nouns) for form in (*NOUN_QUESTIONS[:2], *LIKING_QUESTIONS)]
    for text in asked:
        more += [
            text.replace(word, other) for word in SWAPPABLE.findall(text) for other in SYNONYMS[word][:2]
        ]
    return topic + Topic(questions=tuple(more))


def _alike(texts: Sequence[str], questions: Sequence[str]) -> list[str]:
    """The texts that share most of their pairs of characters with one of the questions."""
    asked = [_character_pairs(question) for question in questions]
    return [
        text
        for text, pairs in zip(texts, map(_character_pairs, texts), strict=True)
        if any(len(pairs & other) > SAME_FROM * len(pairs | other) for other in asked)
    ]


@lru_cache(maxsize=MOST_EXAMPLES)
def _character_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(bare(text)))


def _topic_examples(name: str, topic: Topic, most: int) -> Examples:
    """The topic's own examples, and those that follow from its names, values and answers."""
    random = Random(name)
    values = random.sample(topic.values, min(12, len(topic.values)))
    statements = [answer for answer in topic.answers if answer.startswith("我") and "," not in answer]
    said = [random.choice(statements).replace(SLOT, value) for value in values[:6] if statements]
    guesses = [random.choice(topic.checks).replace(SLOT, value) for value in values if topic.checks]
    named = [form.format(noun) for noun in topic.nouns[:2] for form in NOUN_QUESTIONS]
    remarks = [form.format(noun) for noun in topic.nouns[:1] for form in NOUN_REMARKS]
    negatives = [*topic.negatives[: 2 * most], *said, *remarks]
    direct = [question for question in (*topic.questions, *named) if question.startswith("你")]
    for question in random.sample(direct, min(4, len(direct))):
        subjects = ("我", random.choice(PHRASES.strangers), "你" + random.choice(PHRASES.relatives))
        negatives += [subject + question[1:] for subject in subjects]
    examples: Examples = dict.fromkeys(negatives)
    asking_back = [f"{text},你呢" for text in said]
    return examples | dict.fromkeys([*named, *guesses, *asking_back, *topic.questions[: 2 * most]], name)


class Question(NamedTuple):
    label: str  # a topic, or one of the classifier's other labels
    text: str
    score: float


class Intent(NamedTuple):
    questions: list[Question]  # in the order asked
    follow_up: str | None = None  # AGAIN or DOUBT; the questions are then those of the earlier post
    suspected: str | None = None  # a topic that the post may ask for, though it goes unanswered


class Reader:
    """Takes cleaned texts."""

    def __init__(
        self,
        network: ProfileNetwork,
        preparer: TextPreparer,
        topics: Mapping[str, Topic],
        own: Sequence[str] = (),
    ) -> None:
        """`own` are the topics that the user described, which outrank the built-in examples."""
        self.network, self.preparer, self.topics = network, preparer, topics
        self.classifier = TopicClassifier(topics, network.keys, own)
        self.nouns = {noun: name for name, topic in topics.items() for noun in topic.nouns}

    def read(self, post: str, earlier: Sequence[str] = ()) -> Intent:
        earlier = earlier[-LOOK_BACK:]
        if _AND_YOU.fullmatch(post):
            return self._turned_around(earlier[-1]) if earlier else Intent([])
        if (about := _WHAT_ABOUT.fullmatch(post)) and about[1] in self.nouns:
            return Intent([Question(self.nouns[about[1]], "", 1)])

        clauses = self._asking_clauses(post)
        whole, *parts = self.best_labels([post, *clauses])
        if whole.label in (AGAIN, DOUBT):
            if earlier and whole.score >= CLAUSE_FROM:
                return Intent(self.read(earlier[-1], earlier[:-1]).questions, whole.label)
            return Intent([])
        least = CLAUSE_FROM if YOU.search(post) else UNADDRESSED_CLAUSE_FROM
        sure = {
            part.label: part for part in parts if part.score >= least and part.label not in (AGAIN, DOUBT)
        }
        if SOMEBODY_ELSE in sure:  # 你爸爸叫什么,多大了
            return Intent(list(sure.values())[: list(sure).index(SOMEBODY_ELSE) + 1])
        if len(sure) > 1 or any(
            label == whole.label or score > whole.score for label, _, score in sure.values()
        ):
            return Intent(list(sure.values()))
        if whole.score >= ASKED_FROM:
            return Intent([whole])
        return Intent([], suspected=whole.label if whole.score >= SUSPECTED_FROM else None)

    def best_labels(self, texts: Sequence[str]) -> list[Question]:
        logits = self.network.detect(self.preparer.segment(texts))
        detected = (logits[:, :1].sigmoid() * logits[:, 1:].softmax(1)).sqrt().tolist()
        best = []
        for text, scores, chances in zip(texts, self.classifier.scores(texts), detected, strict=True):
            label = max(scores, key=scores.__getitem__)
            # The detector knows only its own keys, and gives any personal question to one of them.
            if label in self.network.keys or scores[label] < UNTRAINED_FROM:
                for key, chance in zip(self.network.keys, chances, strict=True):
                    scores[key] += DETECTOR_SHARE * (chance - scores[key])
                label = max(scores, key=scores.__getitem__)
            best.append(self._with_subject(Question(label, text, scores[label])))
        return best

    def _with_subject(self, question: Question) -> Question:
        """A question about a third person is none about the bot, however like one it is."""
        if _OF_A_STRANGER.fullmatch(question.text):
            return question._replace(score=0)
        is_described = question.label not in self.network.keys and question.score >= UNTRAINED_FROM
        if _OF_A_RELATIVE.search(question.text) and not is_described:
            return Question(
                SOMEBODY_ELSE, question.text, 1 if INTERROGATIVE.search(question.text) else question.score
            )
        return question

    def _turned_around(self, said: str) -> Intent:
        """你呢 asks of the bot what the user has just said of themselves."""
        clauses = [clause for clause in _CLAUSE_BREAK.split(said) if clause][-MOST_CLAUSES:]
        own = [clause if _PERSON.search(clause) else f"我{clause}" for clause in clauses]
        found = self.best_labels([f"{clause},你呢" for clause in own or [""]])
        asked = {
            q.label: q._replace(text="") for q in found if q.score >= TURNED_FROM and q.label in self.topics
        }
        return Intent(list(asked.values()))

    def _asking_clauses(self, post: str) -> list[str]:
        """The clauses that may ask something of the listener, each with its subject written out."""
        clauses, subject = [], ""
        for clause in filter(None, _CLAUSE_BREAK.split(post)):
            subject = (_PERSON.findall(clause) or [subject])[-1]
            is_noun = any(noun in clause for noun in self.nouns)
            to_listener = subject in ("你", "您") or (not subject and len(clause) <= SUBJECTLESS_LENGTH)
            if to_listener and (is_noun or INTERROGATIVE.search(clause) or _POLAR.search(clause)):
                clauses += [part if YOU.search(part) else f"你{part}" for part in self._parted(clause)]
        return clauses[-MOST_CLAUSES:]

    def _parted(self, clause: str) -> list[str]:
        """Two questions without a mark between them, as in 你叫什么多大了, are cut where both read best."""
        words = list(INTERROGATIVE.finditer(clause))
        if len(words) != 2 or len(clause) > 20:
            return [clause]
        cuts = [
            [clause[:cut], f"你{clause[cut:].removeprefix('你')}"]
            for cut in range(words[0].end(), words[1].start() + 1)
        ]
        scores = [question.score for question in self.best_labels([half for cut in cuts for half in cut])]
        weaker = list(map(min, scores[::2], scores[1::2], strict=True))
        return cuts[weaker.index(max(weaker))] if max(weaker) >= CLAUSE_FROM else [clause]
