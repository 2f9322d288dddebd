"""Scores a responder's replies against those that people wrote."""

import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from train.loop import OnProgress, silently
from train.recommender.recommender import Recommender
from train.responder.data import make_examples, reply_contexts, reply_places
from train.responder.responder import Responder
from train.responder.settings import Decoding
from train.responder.tokenizer import NAMED_ITEM, NEW_ITEM, TokenizedTurn, tokenize
from train.text_metrics import Tokens, bleu, distinct, perplexity, share
from train.turns import Dialog, Message, Turn

ITEM_CHUNK = 1_000


def evaluate_replies(
    responder_folder: Path,
    dialogs: Sequence[Dialog],
    generated: int,
    samples: int,
    seed: int,
    on_progress: OnProgress = silently,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Perplexity on every reply; the Transformer's wording on `generated` random ones; `samples` of the chat's."""
    responder = Responder.load(responder_folder)
    tokenized = [tokenize(dialog.turns) for dialog in dialogs]
    places, contexts = list(reply_places(tokenized)), reply_contexts(dialogs, tokenized)
    if not places:
        return {"replies": 0}, []
    picked = np.random.default_rng(seed).permutation(len(places))[:generated]
    decoding = Decoding(seed=seed)
    limits = [decoding.max_items] * len(picked)
    written = responder.generate([contexts[row] for row in picked], limits, decoding, on_progress)
    picked_places = [places[row] for row in picked]
    references = [tokenized[d][t].words for d, t in picked_places]
    metrics = {
        "replies": len(places),
        **likelihood_metrics(responder, dialogs, tokenized),
        "generated_replies": len(written),
        **wording_metrics([candidates[0] for candidates in written], references),
    }
    titles = dict(
        zip(responder.recommender.catalogue.ids, responder.recommender.catalogue.titles, strict=True)
    )
    # A release of an earlier version may hold personal details, and any may hold insults.
    presentable = (
        (d, t)
        for d, t in picked_places
        if all(_is_presentable(responder, turn) for turn in dialogs[d].turns[: t + 1])
    )
    shown = []
    for d, t in islice(presentable, samples):
        *context, reference = dialogs[d].turns[: t + 1]
        reply = responder.reply([Message(role=turn.role, text=turn.text) for turn in context], decoding)
        shown.append(
            {
                "context": [f"{turn.role}: {_with_titles(turn, titles)}" for turn in context],
                "reply": reply.text,
                "composed": reply.composed,
                "reference": _with_titles(reference, titles),
            }
        )
    return metrics, shown


def likelihood_metrics(
    responder: Responder, dialogs: Sequence[Dialog], tokenized: Sequence[Sequence[TokenizedTurn]]
) -> dict[str, float]:
    """Per token, the end of the reply included. Both perplexities pay for the switch."""
    users = responder.recommender.user_vectors(reply_contexts(dialogs, tokenized))
    examples = make_examples(tokenized, users, responder.vocabulary, responder.settings)
    loss, tokens = responder.network.total_loss(examples)
    choice = item_choice_loss(responder.recommender, dialogs, tokenized, responder.settings.turn_tokens)
    replies = [turn.ids for window in examples.windows for turn in window if turn.reply is not None]
    return {
        "perplexity_without_item_choice": perplexity(loss, tokens),
        "perplexity_with_item_choice": perplexity(loss + choice, tokens),
        "unknown_words_per_token": share(
            sum(ids.count(responder.vocabulary.unknown) for ids in replies), tokens
        ),
    }


def item_choice_loss(
    recommender: Recommender,
    dialogs: Sequence[Dialog],
    tokenized: Sequence[Sequence[TokenizedTurn]],
    limit: int,
) -> float:
    """The summed -log P of which item each placeholder in a reply's first `limit` tokens stands for.

    A new item costs what the recommender gives it. A repeated one is drawn evenly from those named so far.
    """
    loss, contexts, columns = 0.0, [], []
    for d, t in reply_places(tokenized):
        turn = tokenized[d][t]
        named = {item for earlier in tokenized[d][:t] for item in earlier.items}
        placeholders = [word for word in turn.words[:limit] if word in (NEW_ITEM, NAMED_ITEM)]
        for item in turn.items[: len(placeholders)]:
            if item in named:
                loss += math.log(len(named))
            else:
                contexts.append(dialogs[d].turns[:t])
                columns.append(recommender.catalogue.index[item])
                named.add(item)
    for start in range(0, len(contexts), ITEM_CHUNK):
        chunk = slice(start, start + ITEM_CHUNK)
        log_probs = recommender.item_log_probs(contexts[chunk])
        loss -= log_probs[range(len(log_probs)), columns[chunk]].sum().item()
    return loss


def wording_metrics(replies: Sequence[Tokens], references: Sequence[Tokens]) -> dict[str, Any]:
    """On lower-case tokens with one placeholder for all items, so that titles add no variety and no BLEU."""
    written, people = (
        [[NEW_ITEM if word == NAMED_ITEM else word.lower() for word in words] for words in texts]
        for texts in (replies, references)
    )
    pairs = [
        (NEW_ITEM in reply, NEW_ITEM in reference)
        for reply, reference in zip(replies, references, strict=True)
    ]
    when_they_did, when_they_did_not = (
        [ours for ours, theirs in pairs if theirs == did] for did in (True, False)
    )
    return {
        "bleu_2": bleu(written, people, 2),
        "bleu_4": bleu(written, people, 4),
        "recommends_when_person_did": share(sum(when_they_did), len(when_they_did)),
        "recommends_when_person_did_not": share(sum(when_they_did_not), len(when_they_did_not)),
        "tokens_per_reply": share(sum(map(len, written)), len(written)),
        **distinct(written),
        "people": {"tokens_per_reply": share(sum(map(len, people)), len(people)), **distinct(people)},
    }


def _is_presentable(responder: Responder, turn: Turn) -> bool:
    untitled = turn.text_with({mention.item_id: "this one" for mention in turn.mentions if mention.item_id})
    return responder.guard.allows(untitled, "")


def _with_titles(turn: Turn, titles: dict[str, str]) -> str:
    return " ".join(turn.text_with(titles).split())
