"""Scores a responder's replies against those that people wrote.

A reply is a recommender's consecutive messages. Tokens are lower-case words and the marks . ! ? and the comma.

    perplexity_without_item_choice    Per token of every reply, its end included. An item costs only the switch.
    perplexity_with_item_choice       A new item also costs P_rec, and a repeated one an even choice among those named.
    unknown_words_per_token           The share of tokens that both perplexities score as the unknown word.
    bleu_2, bleu_4                    Corpus BLEU from 0 to 100, by sacreBLEU, without smoothing.
    distinct_N_per_ngram, _reply      Different N-grams over all N-grams, and over replies as KBRD counts them.
    distinct_replies_per_reply        Different whole replies over replies.
    recommends_when_person_did(_not)  How often the reply has an item, where the person's had a new one, or none.
    people                            The length and variety of the people's own replies.

All but the first three score the Transformer's best candidate on `generated` random turns, before any check and
without composed replies.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import batched, islice
from typing import Any

import numpy as np

from train.loop import OnProgress, silently
from train.recommender.catalogue import Catalogue
from train.recommender.recommender import Recommender
from train.responder.data import RECENT_TURNS, is_reply, make_examples, reply_contexts, reply_places
from train.responder.responder import Responder
from train.responder.settings import Decoding
from train.responder.tokenizer import NAMED_ITEM, NEW_ITEM, TokenizedTurn, tokenize
from train.text_metrics import Tokens, bleu, distinct, perplexity, share
from train.turns import Dialog, Message, Turn


def evaluate_replies(
    responder: Responder,
    dialogs: Sequence[Dialog],
    generated: int,
    samples: int,
    seed: int,
    on_progress: OnProgress = silently,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Perplexity on every reply; the Transformer's wording on `generated` random ones; `samples` of the chat's."""
    tokenized = [tokenize(dialog.turns) for dialog in dialogs]
    places = list(reply_places(tokenized))
    if not places:
        return {"replies": 0}, []
    picked = [places[row] for row in np.random.default_rng(seed).permutation(len(places))[:generated]]
    decoding = Decoding(seed=seed)
    contexts = [dialogs[d].turns[:t] for d, t in sorted(picked)]  # in order, each dialog is read once
    written = responder.generate(contexts, [decoding.max_items] * len(picked), decoding, on_progress)
    references = [tokenized[d][t].words for d, t in sorted(picked)]
    metrics = {
        "replies": len(places),
        **likelihood_metrics(responder, dialogs, tokenized),
        "generated_replies": len(written),
        **wording_metrics([candidates[0] for candidates in written], references),
    }
    excerpts = (dialogs[d].turns[max(0, t - RECENT_TURNS) : t + 1] for d, t in picked)
    # A release of an earlier version may hold personal details, and any may hold insults.
    presentable = (turns for turns in excerpts if all(_is_presentable(responder, turn) for turn in turns))
    return metrics, [_sample(responder, turns, decoding) for turns in islice(presentable, samples)]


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
    loss = 0.0
    new_items: dict[tuple[int, int], list[int]] = defaultdict(list)
    for d, turns in enumerate(tokenized):
        named: set[str] = set()
        for t, turn in enumerate(turns):
            placeholders = sum(word in (NEW_ITEM, NAMED_ITEM) for word in turn.words[:limit])
            for item in turn.items[:placeholders] if is_reply(turn) else ():
                if item in named:
                    loss += math.log(len(named))
                else:
                    new_items[d, t].append(recommender.catalogue.index[item])
                    named.add(item)
            named.update(turn.items)
    for places in batched(new_items, recommender.catalogue.batch, strict=False):
        log_probs = recommender.item_log_probs([dialogs[d].turns[:t] for d, t in places]).numpy()
        loss -= sum(float(row[new_items[place]].sum()) for row, place in zip(log_probs, places, strict=True))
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


def _sample(responder: Responder, turns: Sequence[Turn], decoding: Decoding) -> dict[str, Any]:
    """What the chat says in place of the last turn."""
    *context, reference = turns
    catalogue = responder.recommender.catalogue
    reply = responder.reply([Message(role=turn.role, text=turn.text) for turn in context], decoding)
    return {
        "context": [f"{turn.role}: {_with_titles(turn, catalogue)}" for turn in context],
        "reply": reply.text,
        "composed": reply.composed,
        "reference": _with_titles(reference, catalogue),
    }


def _with_titles(turn: Turn, catalogue: Catalogue) -> str:
    titles = {m.item_id: catalogue.titles[catalogue.index[m.item_id]] for m in turn.mentions if m.item_id}
    return " ".join(turn.text_with(titles).split())
