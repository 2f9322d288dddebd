"""Small talk: finds what people replied to similar posts, and ranks that with what the decoder writes."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import rjieba
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from corpus.text.personal import redact
from corpus.text.preparer import TextPreparer
from train.profile.augmentation import PHRASES, YOU, Lines, Mood
from train.profile.consistency import ASSENT, OPEN_QUESTION, denies
from train.profile.generation import Candidate, Source, Writer, echoes, is_well_formed
from train.profile.ngrams import inverse_frequencies, ngram_matrix, unit_rows

BUCKETS = 2**18
MOST_PAIRS = 200_000
LONGEST_REPLY = 18
NEIGHBOURS = 200
# A pair of characters that fewer replies than this hold may be a name, or a detail of one person's life.
LEAST_WRITERS = 3

MATCHER_BUCKETS = 2**15
WIDTH = 48
POST, REPLY = range(2)
SHARPNESS = 10.0  # turns cosines into logits
NGRAM_DROPOUT = 0.2
BATCH = 1024
PASSES = 1.3  # more only teach it the training pairs by heart
LEAST_STEPS = 40
LEARNING_RATE = 0.01

# Set with the help of a logistic regression on 1,100 model-labelled candidates for held-out posts.
WEIGHTS = {
    "match": 1.3,  # the matcher's cosine between the post and the reply
    "consensus": 2.6,  # its cosine between the reply and the replies to similar posts
    "votes": 0.45,  # how many of those are this very reply
    "likelihood": 0.1,  # log P(reply | post)
    "prior": -0.06,  # log P(reply)
    "persons": -0.7,  # "I" and "you" tie a reply to the speakers that it came from
    "asks_back": -2.0,  # a question in answer to a question
    "contrary": -0.8,  # it denies a word of a statement, as 不可爱 does
    "interjection": -0.3,  # a bare 哈哈, or a bare 好吧 where nothing was asked
}
SENSIBLE_FROM = 1.0  # below this score, few replies make sense
MOOD_MARGIN = 0.3  # a line that meets the feeling of the post is harder to beat
OPEN_MARGIN = 0.5  # the answer to a similar what or where is seldom the answer to this one
COMMON_WORDS, SUBJECT_REACH = 600, 20
# The decoder is slow to ask and seldom adds more than its sway, so it writes few candidates and scores only the best.
BEAM_WIDTH, FINALISTS, DECODER_SWAY = 12, 24, 0.2

_QUESTION = re.compile(r"[?吗]|(?:什么|啥|哪|谁|怎么|咋|干嘛)(?![都也的])|是不是|有没有|^几")
_MOODS = {cue: mood for mood in PHRASES.moods.values() for cue in mood.cues}
_MOOD_CUE = re.compile(f"(?<![不没别])(?<![不没][太很是会要用有])(?:{'|'.join(_MOODS)})")
_ME = re.compile("我(?!也)")
_INTERJECTION = re.compile(r"[哈嗯恩哦噢嘻嘿呵啊\W]+")
# Numbers, handles, links, emoticon codes and quotations belong to the conversation that they came from.
_OUT_OF_PLACE = re.compile(r"[0-9A-Za-z@#/\[\]()《》「」【】“”:]")
_SURNAME = "[王李张刘陈杨赵吴徐孙朱胡郭罗郑梁宋唐韩冯邓曹彭肖董袁潘蔡蒋杜魏吕姚卢崔廖黄周林何沈]"
_NICKNAME = re.compile(rf"[小老阿]{_SURNAME}|{_SURNAME}(?:[总导某兄]|老师|同学|先生|医生)|阿(?=\w)")
# jieba's dictionary has these as names.
_EVERYDAY_WORDS = (
    "谢谢 谢谢您 多谢 哈 恩 恩恩 帅 耶 明白 祝福 原谅 拜托 太棒了 荣幸 祝你好运 拜拜 东西 美 美丽 太阳"
)
_NO_NAMES = frozenset(_EVERYDAY_WORDS.split())


def holds_a_name(reply: str) -> bool:
    """Of a person or a place."""
    tagged = (word for word, tag in rjieba.tag(reply) if tag.startswith(("nr", "ns")))
    return bool(_NICKNAME.search(reply)) or not _NO_NAMES.issuperset(tagged)


def stock_lines(post: str) -> list[Lines]:
    """What a reply to this post can be composed from, most apt first."""
    if _QUESTION.search(post) or OPEN_QUESTION.search(post):
        return [PHRASES.not_knowing]
    return [*(_MOODS[cue] for cue in _MOOD_CUE.findall(post)[-1:]), PHRASES.listening]


def reusable_pairs(posts: Sequence[str], replies: Sequence[str]) -> pa.Table:
    """The pairs whose reply anybody could have written: short, with no name and nothing that few others wrote."""
    ngrams = ngram_matrix(replies, 16 * BUCKETS)
    writers = np.minimum.reduceat(ngrams.sum(0)[ngrams.indices], ngrams.indptr[:-1])
    reusable = {
        reply
        for reply in set(compress(replies, writers >= LEAST_WRITERS))
        if len(reply) <= LONGEST_REPLY
        and not _OUT_OF_PLACE.search(reply)
        and is_well_formed(reply)
        and not holds_a_name(reply)
    }
    rows = [row for row, reply in enumerate(replies) if reply in reusable][:MOST_PAIRS]
    rows.sort(key=posts.__getitem__)  # alike posts together take less room
    columns = {"post": redact([posts[row] for row in rows]), "reply": [replies[row] for row in rows]}
    return pa.table(columns, pa.schema([("post", pa.string()), ("reply", pa.string())]))


class ReplyIndex:
    """Compares texts by the cosine of their characters and pairs of characters, weighted by rarity."""

    def __init__(self, path: Path) -> None:
        pairs = pq.read_table(path)
        self.posts, self.replies = pairs["post"], pairs["reply"]
        posts = ngram_matrix(self.posts.to_pylist(), BUCKETS)
        self.weights = inverse_frequencies(posts)
        self.posts_by_ngram = unit_rows(posts, self.weights).T.tocsr()

    def some_texts(self, most: int) -> list[str]:
        """Posts and replies, evenly spread."""
        rows = np.arange(0, len(self.posts), math.ceil(2 * len(self.posts) / most))
        return self.posts.take(rows).to_pylist() + self.replies.take(rows).to_pylist()

    def neighbours(self, post: str) -> tuple[list[str], np.ndarray]:
        """The replies to the posts most like this one, nearest first, and how like it each of those posts is."""
        query = unit_rows(ngram_matrix([post], BUCKETS), self.weights)
        similarities = query.data @ self.posts_by_ngram[query.indices]
        least = np.partition(similarities, -NEIGHBOURS)[-NEIGHBOURS] if len(similarities) > NEIGHBOURS else 0
        near = np.flatnonzero(similarities >= least)
        nearest = near[np.argsort(-similarities[near], kind="stable")[:NEIGHBOURS]]
        return self.replies.take(nearest).to_pylist(), similarities[nearest]


class Matcher(nn.Module):
    """A text is a bag of n-gram vectors. Posts and replies share these, and each side has a layer of its own."""

    rarity: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.ngrams = nn.EmbeddingBag(MATCHER_BUCKETS, WIDTH, mode="sum", include_last_offset=True)
        self.sides = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
            for _ in (POST, REPLY)
        )
        self.register_buffer("rarity", torch.ones(MATCHER_BUCKETS))
        nn.init.normal_(self.ngrams.weight, std=0.1)

    def bags(self, texts: Sequence[str]) -> sparse.csr_array:
        return unit_rows(ngram_matrix(texts, MATCHER_BUCKETS), self.rarity.cpu().numpy())

    def forward(self, posts: sparse.csr_array, replies: sparse.csr_array) -> Tensor:
        """[posts, replies] cosines."""
        return self.vectors(posts, POST) @ self.vectors(replies, REPLY).T

    def vectors(self, bags: sparse.csr_array, side: int) -> Tensor:
        arrays = (bags.indices.astype(np.int64), bags.indptr.astype(np.int64), bags.data)
        ngrams, starts, weights = (torch.from_numpy(array).to(self.rarity.device) for array in arrays)
        summed = self.ngrams(ngrams, starts, functional.dropout(weights, NGRAM_DROPOUT, self.training))
        return functional.normalize(summed + self.sides[side](summed))

    def embed(self, texts: Sequence[str], side: int) -> np.ndarray:
        return self.vectors(self.bags(texts), side).detach().numpy()


class MatchingTask:
    def __init__(
        self, matcher: Matcher, train: Sequence[Sequence[str]], valid: Sequence[Sequence[str]]
    ) -> None:
        """`train` and `valid` are each the posts and their replies."""
        matcher.rarity.copy_(
            torch.from_numpy(inverse_frequencies(ngram_matrix(train[0], MATCHER_BUCKETS)) ** 0.5)
        )
        self.matcher, self.valid = matcher, valid
        self.posts, self.replies = map(matcher.bags, train)
        self.steps_per_epoch = max(LEAST_STEPS, round(PASSES * len(train[0]) / BATCH))

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        order = rng.permutation(self.posts.shape[0])
        size = min(BATCH, max(2, len(order) // 8))
        for step in range(self.steps_per_epoch):
            yield order.take(range(step * size, (step + 1) * size), mode="wrap")

    def loss(self, batch: np.ndarray) -> Tensor:
        logits = SHARPNESS * self.matcher(self.posts[batch], self.replies[batch])
        return functional.cross_entropy(logits, torch.arange(len(batch), device=logits.device))

    def validate(self) -> dict[str, float]:
        """How often a held-out post scores its own reply above that of another post. Chance is a half."""
        if not self.valid[0]:
            return {}
        cosines = self.matcher(*map(self.matcher.bags, self.valid))
        return {"valid_matcher_accuracy": (cosines.diag()[:, None] > cosines).float().mean().item()}


@dataclass(frozen=True)
class SmallTalk:
    index: ReplyIndex
    matcher: Matcher
    preparer: TextPreparer

    def ranked(self, writer: Writer, random: Random) -> Iterator[Candidate]:
        """Best first. Handing the turn back is better than a reply that is unlikely to make sense."""
        scores, stock = self._matched(writer), stock_lines(writer.post)
        least = SENSIBLE_FROM + MOOD_MARGIN * isinstance(stock[0], Mood)
        least += OPEN_MARGIN * bool(OPEN_QUESTION.search(writer.post))
        best = sorted(scores, key=lambda found: -scores[found])[:FINALISTS]
        hopeful = [found for found in best if scores[found] >= least - DECODER_SWAY]
        if hopeful:
            words = self.preparer.segment([candidate.text for candidate in hopeful])
            likelihoods, priors = writer.log_likelihoods(list(map(writer.network.vocabulary.encode, words)))
            added = WEIGHTS["likelihood"] * likelihoods + WEIGHTS["prior"] * priors
            scores = {
                found: scores[found] + more for found, more in zip(hopeful, added.tolist(), strict=True)
            }
        yield from (found for found in sorted(scores, key=lambda c: -scores[c]) if scores[found] >= least)
        for lines in stock:
            yield from (Candidate(text, "composed") for text in lines.compose(self._subject(writer), random))

    def _subject(self, writer: Writer) -> str | None:
        """A noun that the post is likely to be about: the longest that is not among the corpus's commonest words."""
        tagged = rjieba.tag(writer.post[-SUBJECT_REACH:])
        nouns = [word for word, tag in tagged if tag == "n" and len(word) > 1]
        ids = writer.network.vocabulary.ids
        return max(
            (noun for noun in nouns if ids.get(noun, COMMON_WORDS) >= COMMON_WORDS), key=len, default=None
        )

    def _matched(self, writer: Writer) -> dict[Candidate, float]:
        """The retrieved and the generated replies, scored by all but the decoder."""
        post = writer.post
        replies, similarities = self.index.neighbours(post)
        (post_vector,), vectors = self.matcher.embed([post], POST), self.matcher.embed(replies, REPLY)
        usual_reply = similarities**4 @ vectors / (similarities**4).sum()
        votes: dict[str, float] = defaultdict(float)
        for reply, similarity in zip(replies, similarities.tolist(), strict=True):
            votes[_letters(reply)] += similarity**2

        sources: dict[str, Source] = dict.fromkeys(writer.beam(BEAM_WIDTH), "generated")
        sources |= {reply: "retrieved" for reply in replies if not echoes(reply, post)}
        scores = {}
        for (text, source), vector in zip(
            sources.items(), self.matcher.embed(list(sources), REPLY), strict=True
        ):
            evidence = {
                "match": vector @ post_vector,
                "consensus": vector @ usual_reply,
                "votes": math.log1p(10 * votes[_letters(text)]),
                "persons": bool(_ME.search(text)) + bool(YOU.search(text)),
                "asks_back": bool(_QUESTION.search(text) and _QUESTION.search(post)),
                "contrary": denies(text, post) and not _QUESTION.search(post),
                "interjection": bool(
                    _INTERJECTION.fullmatch(text) or (ASSENT.fullmatch(text) and not _QUESTION.search(post))
                ),
            }
            scores[Candidate(text, source)] = sum(
                WEIGHTS[name] * float(value) for name, value in evidence.items()
            )
        return scores


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)
