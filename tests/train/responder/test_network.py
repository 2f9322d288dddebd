import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from tests.train.responder.helpers import CPU, USERS, random_model, reply_losses
from train.responder.data import (
    EncodedTurn,
    Layout,
    count_tokens,
    cut_at_random,
    group_by_length,
    pack_batch,
    split_windows,
)
from train.responder.generation import TransformerStepper
from train.responder.network import DecoderLayer, EncoderLayer
from train.responder.output import words_and_items
from train.responder.tokenizer import END, ITEM, RARE

DIALOGS = [
    [
        EncodedTurn(True, [5, 6], 0),
        EncodedTurn(False, [7, ITEM, 19]),
        EncodedTurn(True, [ITEM, 15, 4, 19], 1),
    ],
    [
        EncodedTurn(False, [8] * 11),
        EncodedTurn(True, [9], 2),
        EncodedTurn(False, []),
        EncodedTurn(True, [12, 5], 3),
    ],
]


def copy_into_torch(theirs, attentions, norms, feed_forward):
    for name, ours in attentions.items():
        attention = theirs.get_submodule(name)
        attention.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
        attention.out_proj.weight.data = ours.out.weight
    for number, norm in enumerate([*norms, feed_forward[0]], 1):
        setattr(theirs, f"norm{number}", norm)
    theirs.linear1, theirs.linear2 = feed_forward[1], feed_forward[3]
    return theirs


def test_layers_equal_those_of_torch():
    torch.manual_seed(0)
    encoder, decoder = EncoderLayer(8, 2, 12, 0), DecoderLayer(8, 2, 12, 0)
    sizes = {
        "d_model": 8,
        "nhead": 2,
        "dim_feedforward": 12,
        "dropout": 0,
        "batch_first": True,
        "norm_first": True,
    }
    their_encoder = copy_into_torch(
        nn.TransformerEncoderLayer(**sizes),
        {"self_attn": encoder.attention},
        [encoder.norm],
        encoder.feed_forward,
    )
    their_decoder = copy_into_torch(
        nn.TransformerDecoderLayer(**sizes),
        {"self_attn": decoder.own_attention, "multihead_attn": decoder.context_attention},
        [decoder.own_norm, decoder.context_norm],
        decoder.feed_forward,
    )
    source, target, layout = torch.randn(3, 5, 8), torch.randn(3, 5, 8), Layout(3, 5)
    own_mask, context_mask = torch.randn(2, 5, 5)
    encoded = encoder(source.flatten(0, 1), layout, own_mask)
    assert_close(layout.pad(encoded), their_encoder(source, own_mask))
    context = decoder.context_attention.keys_and_values(encoded, layout)
    decoded = decoder(target.flatten(0, 1), layout, context, context_mask, own_mask)
    assert_close(layout.pad(decoded), their_decoder(target, layout.pad(encoded), own_mask, context_mask))


def test_one_pass_over_dialogs_equals_each_reply_alone_with_only_its_context():
    model = random_model()
    together = model(pack_batch(DIALOGS, USERS, CPU))
    alone = torch.cat(
        [
            reply_losses(
                model, [earlier._replace(reply=None) for earlier in dialog[:at]], turn.ids, turn.reply
            )
            for dialog in DIALOGS
            for at, turn in enumerate(dialog)
            if turn.reply is not None
        ]
    )
    assert len(together) == 9 + 4
    assert_close(together, alone)
    weights = list(model.parameters())
    gradients = [torch.autograd.grad(losses.sum(), weights) for losses in (together, alone)]
    assert_close(*gradients, atol=1e-4, rtol=1e-4)
    assert all(gradient.any() for gradient in gradients[0])


def test_the_cache_gives_the_probabilities_of_training():
    model = random_model()
    contexts, replies = (
        [[], [EncodedTurn(False, [7, 8])]],
        [[5, ITEM, 17], [19, 4, 6], [ITEM, 9, 9], [6, 6, 11]],
    )
    tokens = torch.tensor([[END, *reply, END] for reply in replies])
    stepper = TransformerStepper(model, contexts, USERS[:2], hypotheses=2)
    stepwise = [
        stepper.step(tokens[:, : at + 1], torch.arange(4)).gather(1, tokens[:, at + 1, None])
        for at in range(4)
    ]
    whole = [reply_losses(model, contexts[row // 2], reply, row // 2) for row, reply in enumerate(replies)]
    assert_close(-torch.cat(stepwise, 1), torch.stack(whole))


def next_token(model, user):
    return TransformerStepper(model, [[]], USERS[user, None], 1).step(
        torch.tensor([[END]]), torch.tensor([0])
    )


@pytest.mark.parametrize("frequent_words", [10, 1000])
def test_words_and_items_are_one_distribution(frequent_words):
    log_probs = next_token(random_model(frequent_words=frequent_words), 0)
    joint = words_and_items(log_probs, torch.tensor([[0.25, 0.75, 0]]).log()).exp()[0]
    assert joint.sum().item() == pytest.approx(1)
    assert_close(joint[-3:], log_probs[0, ITEM].exp() * torch.tensor([0.25, 0.75, 0]))


def test_with_one_level_the_output_is_the_papers_formula():
    output, state = random_model(frequent_words=1000).output, torch.randn(1, 16)
    logits = (
        state @ output.embeddings.T
        + output.word_bias
        + output.user_layer(USERS[:1]) @ torch.cat(list(output.user_to_words)).T
    )
    words = [index for index in range(19) if index != ITEM]
    expected = output.switch(state).sigmoid() * logits[:, words].softmax(1)
    found = output.log_probs(
        state, [output.bias(USERS[:1], level) for level in (0, 1)], torch.tensor([0])
    ).exp()
    found[:, RARE] = found[:, -1]  # the unknown word is the only rare one
    assert_close(found[:, words], expected)


@pytest.mark.parametrize("vocabulary_bias", [True, False])
def test_the_user_reaches_the_words_only_through_the_vocabulary_bias(vocabulary_bias):
    model = random_model(vocabulary_bias=vocabulary_bias)
    assert torch.equal(next_token(model, 0), next_token(model, 1)) != vocabulary_bias


@given(st.lists(st.tuples(st.integers(0, 7), st.booleans()), max_size=40))
def test_windows_and_batches_hold_each_reply_once_after_the_turn_it_answers(shape):
    turns = [EncodedTurn(reply, [at] * size, at if reply else None) for at, (size, reply) in enumerate(shape)]
    windows = list(split_windows(turns, 16, 7))
    assert all(count_tokens(window) <= 16 for window in windows)
    found, rng = [], np.random.default_rng(0)
    for group in group_by_length(cut_at_random(windows, 0.3, rng), 3, rng):
        for window in group:
            for at, turn in enumerate(window):
                if turn.reply is not None:
                    found.append(turn.reply)
                    assert turn.reply == 0 or (at > 0 and window[at - 1].ids == turns[turn.reply - 1].ids)
    assert sorted(found) == [at for at, (_, reply) in enumerate(shape) if reply]


def test_before_training_a_blank_state_gives_each_token_its_share_of_the_targets():
    output = random_model(words=12, vocabulary_bias=False).output
    counts = torch.tensor([0, 4, 2, 1, 9, 5, 3, 3, 2, 2, 1, 6]) * 1000
    output.start_from(counts)
    found = output.log_probs(
        torch.zeros(1, 16), [output.bias(USERS[:1], level) for level in (0, 1)], torch.tensor([0])
    )
    assert_close(found[0].exp(), counts / counts.sum(), atol=1e-4, rtol=0)


def test_leaving_out_hopeless_rare_words_changes_no_token_that_has_a_chance():
    output, states, users = random_model().output, 3 * torch.randn(200, 16), torch.arange(200) % 8
    biases = [output.bias(USERS, level) for level in (0, 1)]
    whole, pruned = (output.log_probs(states, biases, users, least).exp() for least in (0, 0.1))
    has_chance = whole >= 0.1 * whole.amax(1, keepdim=True)
    assert_close(pruned[has_chance], whole[has_chance])
    assert 0 < (pruned[:, 10:] == 0).all(1).sum() < 200
