"""Measures a trained profile chatbot on a split of a release.

Each post gets a random profile from the spec's values. A figure with no posts to measure it on is null.

detector.model.accuracy              Agreement with the mined labels, which are automatic and have errors.
detector.model.balanced_accuracy     The mean of that on questions and on other posts.
answers.states_value                 The share of the mined questions whose reply holds the value.
answers.consistent_over_rephrasings  The share of sets of four wordings in which all four replies hold the value.
                                     They are drawn as in training, so this is no test of unseen wordings.
answers.distinct_wordings            Different answers, without the value and any yes or no.
answers.in_spec_wording              The share of those answers that are among the spec's, punctuation aside.
replies.sources                      The shares of the small talk that were retrieved, generated and composed.
replies.perplexity_per_token         Of the forward decoder with the full softmax. It depends on the vocabulary.
replies.model, replies.references    The variety and length of the bot's small talk, and of the people's replies.
"""

import re
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import torch

from corpus.profiles.spec import SLOT, ProfileSpec
from train.loop import OnProgress, silently
from train.profile.answering import VERDICTS
from train.profile.augmentation import PostWriter
from train.profile.bot import ProfileBot
from train.profile.data import LabelledPost, PairStream, labelled_posts
from train.profile.network import SCORING_BATCH
from train.profile.settings import ProfileEvaluationSettings
from train.profile.understanding import ASKED_FROM
from train.text_metrics import distinct

REPHRASINGS = 4
SOURCES = ("retrieved", "generated", "composed")


class Turn(NamedTuple):
    post: str
    asked: str | None  # the key that the post asks for
    profile: dict[str, str]
    reply: str
    key: str | None  # the key that the bot used
    source: str = "generated"

    @property
    def states_value(self) -> bool:
        return self.asked is not None and self.profile[self.asked] in self.reply

    @property
    def wording(self) -> str:
        """Without a yes or a no before it, which is always composed."""
        opening, _, rest = self.reply.partition("，")
        stated = rest if any(opening in words for words in VERDICTS.values()) else self.reply
        return stated.replace(self.profile[str(self.asked)], SLOT)


def evaluate_profile_bot(
    model: Path,
    release: Path,
    settings: ProfileEvaluationSettings,
    on_progress: OnProgress = silently,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The metrics, and samples of which half answer profile questions."""
    bot, random = ProfileBot(model), Random(settings.seed)
    labelled = labelled_posts(release, settings.split, settings.pairs, settings.seed)
    pairs = PairStream(release, settings.split, bot.vocabulary, bot.network.settings).sample(
        settings.pairs, settings.seed
    )
    questions = [post for post in labelled if post.key]
    asking = {tuple(bot.vocabulary.encode(post.tokens)) for post in questions}
    ordinary = [
        (post, reply)
        for post, reply in pairs
        if tuple(post) not in asking and min(post, default=0) >= bot.network.first_word
    ]
    ordinary = ordinary[: settings.replies]

    def any_profile() -> dict[str, str]:
        return {name: random.choice(key.values) for name, key in bot.spec.keys.items()}

    writer = PostWriter(bot.spec, [], [], random)
    requests: list[list[tuple[str, str | None, dict[str, str]]]] = [
        [("".join(post.tokens), post.key, any_profile()) for post in questions[: settings.replies]],
        [("".join(bot.vocabulary.decode(post)), None, any_profile()) for post, _ in ordinary],
        [],
    ]
    for key in random.choices(bot.keys, k=max(1, settings.replies // REPHRASINGS)):
        profile = any_profile()
        requests[2] += [(writer.question(key), key, profile) for _ in range(REPHRASINGS)]

    turns: list[list[Turn]] = []
    for group in requests:
        turns.append([])
        for post, asked, profile in group:
            answer = bot.reply(post, profile, settings.seed)
            turns[-1].append(Turn(post, asked, profile, answer.reply, answer.key, answer.source))
            on_progress(sum(map(len, turns)), sum(map(len, requests)))
    answered, chatted, rephrased = turns

    references = ["".join(bot.vocabulary.decode(reply)) for _, reply in ordinary]
    metrics = {
        "detector": detector_figures([post.key for post in labelled], _detect(bot, labelled)),
        "answers": answer_figures(answered, rephrased, bot.spec),
        "replies": {
            "posts": len(chatted),
            "sources": {name: _mean([turn.source == name for turn in chatted]) for name in SOURCES},
            "perplexity_per_token": bot.network.perplexity(pairs) if pairs else None,
            "model": _reply_figures(bot, [turn.reply for turn in chatted]),
            "references": _reply_figures(bot, references),
        },
    }
    half = settings.samples // 2
    # The posts are the corpus's, so they may hold what no reply does.
    answers, others = (
        [turn for turn in group if bot.guard.allows(turn.post, "")]
        for group in (answered + rephrased[::REPHRASINGS], chatted)
    )
    shown = answers[:half] + others[: settings.samples - half]
    return metrics, [
        {"post": t.post, "reply": t.reply, "key": t.key, "source": t.source, "profile": t.profile}
        for t in shown
    ]


def detector_figures(wanted: Sequence[str | None], found: Sequence[str | None]) -> dict[str, Any]:
    """Most posts ask for nothing, so the balanced accuracy weighs questions and other posts alike."""

    def figures(keys: Sequence[str | None]) -> dict[str, float | None]:
        right = [(want is not None, want == key) for want, key in zip(wanted, keys, strict=True)]
        by_kind = [[hit for asks, hit in right if asks == kind] for kind in (True, False)]
        return {
            "accuracy": _mean([hit for _, hit in right]),
            "balanced_accuracy": _mean([fmean(hits) for hits in by_kind if hits]),
        }

    return {
        "posts": len(wanted),
        "model": figures(found),
        "never_uses_profile": figures([None] * len(wanted)),
    }


def answer_figures(
    answered: Sequence[Turn], rephrased: Sequence[Turn], spec: ProfileSpec
) -> dict[str, float | None]:
    """`rephrased` has runs of wordings of one question. A run is consistent if every reply states the value."""
    runs = [rephrased[start : start + REPHRASINGS] for start in range(0, len(rephrased), REPHRASINGS)]
    stated = [turn for turn in (*answered, *rephrased) if turn.states_value]
    in_spec = {_unpunctuated(answer) for key in spec.keys.values() for answer in key.answers}
    return {
        "questions": len(answered),
        "states_value": _mean([turn.states_value for turn in answered]),
        "consistent_over_rephrasings": _mean([all(turn.states_value for turn in run) for run in runs]),
        "distinct_wordings": len({turn.wording for turn in stated}),
        "in_spec_wording": _mean([_unpunctuated(turn.wording) in in_spec for turn in stated]),
    }


def _unpunctuated(text: str) -> str:
    return re.sub(r"\W", "", text)


@torch.no_grad()
def _detect(bot: ProfileBot, posts: Sequence[LabelledPost]) -> list[str | None]:
    """The key that each post asks for as a whole."""
    if bot.network.settings.variant == "seq2seq":
        return [None] * len(posts)
    batches = batched(("".join(post.tokens) for post in posts), SCORING_BATCH, strict=False)
    found = [question for batch in batches for question in bot.reader().best_labels(batch)]
    return [label if score >= ASKED_FROM and label in bot.keys else None for label, _, score in found]


def _reply_figures(bot: ProfileBot, replies: Sequence[str]) -> dict[str, float | None]:
    cleaned = bot.preparer.clean(replies)
    variety = distinct(bot.preparer.segment(cleaned), orders=(1, 2))
    return {
        **(variety if cleaned else dict.fromkeys(variety)),
        "characters_per_reply": _mean([len(text) for text in cleaned]),
    }


def _mean(values: Sequence[float]) -> float | None:
    """None where there was nothing to measure."""
    return fmean(values) if values else None
