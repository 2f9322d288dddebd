import numpy as np
import pyarrow as pa
import pytest
import torch
from torch import nn

from train.decoding import beam_search
from train.profile.data import PAD, START, profile_vocabulary
from train.profile.detector import NO_KEY, detected_keys, detector_loss
from train.profile.first_weights import start_at_frequencies
from train.profile.generation import GruStepper, KnownNgrams
from train.profile.network import Anchored, Decoder, Encoder, Memory, ProfileNetwork
from train.profile.settings import ProfileBotSettings


class LoopEncoder(Encoder):
    """The same weights, one cell call a step, on padding too."""

    def forward(self, posts):
        inputs, present = self.embedding(posts).unbind(1), (posts != PAD)[..., None].unbind(1)
        for layer in range(self.gru.num_layers):
            halves = []
            for weights, direction in zip(self.gru.all_weights[2 * layer :], (1, -1), strict=False):
                state, states = inputs[0].new_zeros(len(posts), self.gru.hidden_size), []
                for step in range(len(inputs))[::direction]:
                    state = torch.gru_cell(inputs[step], state, *weights) * present[step]
                    states.append(state)
                halves.append(states[::direction])
            inputs = tuple(torch.cat(both, 1) for both in zip(*halves, strict=True))
        return Memory(posts, torch.stack(inputs, 1))


class LoopDecoder(Decoder):
    """The same weights, with a cell call, attention and a full softmax at each step."""

    def forward(self, memory, inputs, targets):
        states, scores = list(self.first_state(memory)), []
        for output, wanted in zip(self.embedding(inputs).unbind(1), targets.T, strict=True):
            for layer, weights in enumerate(self.gru.all_weights):
                output = states[layer] = torch.gru_cell(output, states[layer], *weights)
            attention = self._attention(memory, self.query(output)[:, None])
            features = self._features(torch.cat([output, (attention @ memory.states)[:, 0]], 1))
            written = -torch.nn.functional.cross_entropy(self._logits(features), wanted, reduction="none")
            copied = (attention[:, 0] * (memory.tokens == wanted[:, None])).sum(1)
            gate = self.write_gate(features).float().sigmoid()[:, 0]
            scores.append((gate * written.exp() + (1 - gate) * copied).log())
        return torch.stack(scores, 1) * (targets != PAD)


def loop_network(network):
    peer, sizes = (
        ProfileNetwork(network.keys, network.words, network.settings),
        (len(network.vocabulary), network.settings),
    )
    peer.decoder = LoopDecoder(*sizes)
    peer.encoder = LoopEncoder(peer.decoder.embedding, network.settings)
    peer.load_state_dict(network.state_dict())
    return peer


WORDS = list("我非常擅长钢琴呀你好")
VOCABULARY = profile_vocabulary(["hobby"], WORDS)
SLOT = VOCABULARY.ids["<value of hobby>"]


def ids(text):
    return VOCABULARY.encode(text)


def small_network(**changes):
    torch.manual_seed(0)
    return ProfileNetwork(
        ["hobby"], WORDS, ProfileBotSettings(embedding=16, hidden=16, dropout=0, **changes)
    ).eval()


@pytest.mark.parametrize("layers", [1, 2])
def test_likelihoods_equal_those_of_a_step_by_step_loop(layers):
    network = small_network(layers=layers)
    posts, replies = [ids("你好"), ids("你擅长钢琴呀"), []], [ids("我非常擅长"), ids("呀"), ids("你好")]
    posts, replies = posts * 12, replies * 12
    ours, loop = (
        each.decoder.log_likelihoods(each.encode(posts), [[START]] * 36, replies)
        for each in (network, loop_network(network).eval())
    )
    torch.testing.assert_close(ours, loop)


def test_writing_and_copying_form_the_distribution_that_training_scores():
    network = small_network(layers=2)
    decoder, memory = network.decoder, network.encode([ids("你好你")])
    state = decoder.read(torch.tensor([START]), decoder.first_state(memory))
    probabilities = decoder.next_probabilities(memory, state)[0]
    assert probabilities.sum().item() == pytest.approx(1)
    for word in "你我":
        scored = decoder.log_likelihoods(memory, [[START]], [ids(word)])[0, 0]
        torch.testing.assert_close(scored, probabilities[ids(word)[0]].log())


def test_the_sampled_softmax_is_at_rest_at_the_true_distribution():
    torch.manual_seed(0)
    network = ProfileNetwork(
        [], list(map(str, range(3000))), ProfileBotSettings(embedding=16, hidden=16, dropout=0)
    )
    start_at_frequencies(network, np.r_[[0] * network.first_word, 1_000_000 // np.arange(1, 3001)])
    decoder = network.decoder
    nn.init.zeros_(decoder.norm.weight)  # leaves only the bias
    tokens = torch.multinomial(decoder.frequencies, 1024, replacement=True).view(128, 8)
    (-decoder(network.encode([[]] * 128), tokens, tokens).sum() / 1024).backward()
    # Without the correction the frequent tokens would seem too likely.
    assert abs(decoder.bias.grad[:100].sum()) < 0.05


def test_the_backward_decoder_reads_and_writes_in_reverse():
    network = small_network()
    decoder, reply = network.bidirectional, Anchored(ids("我非常擅长"), SLOT, ids("呀"))
    optimizer = torch.optim.Adam(decoder.parameters(), 0.03)
    with torch.no_grad():
        memory = network.encode([ids("你好")])
    for _ in range(40):
        optimizer.zero_grad()
        (-sum(half.sum() for half in decoder.log_likelihoods(memory, [reply]))).backward()
        optimizer.step()

    def write(half, prompt):
        with torch.no_grad():
            ((written,),) = beam_search(GruStepper(half, memory, [prompt], network.first_word), 1, 1, 8)
        return "".join(VOCABULARY.decode(written.ids))

    assert write(decoder.backward_half, [SLOT]) == "长擅常非我"
    assert write(decoder.backward_half, [SLOT, *ids("长擅")]) == "常非我"
    assert write(decoder.forward_half, [START, *reply.before, SLOT]) == "呀"


def test_the_forward_half_is_conditioned_on_the_backward_half_and_not_the_reverse():
    network = small_network()
    replies = [
        Anchored(ids("我擅长"), SLOT, ids("呀")),
        Anchored(ids("你擅长"), SLOT, ids("呀")),
        Anchored(ids("我擅长"), SLOT, ids("好")),
    ]
    before, after = network.bidirectional.log_likelihoods(network.encode([ids("你好")] * 3), replies)
    assert abs(after[0].sum() - after[1].sum()) > 1e-3
    torch.testing.assert_close(before[0], before[2])
    # The first word is the third that is written, so changing it leaves the two before it alone.
    torch.testing.assert_close(before[0, :2], before[1, :2])
    assert after[0].count_nonzero() == 2  # 呀 and the end; the first half is read but not scored


def test_the_decoders_share_no_trained_parameters():
    network = small_network()
    storages = [
        {weight.data_ptr() for weight in decoder.parameters() if weight.requires_grad}
        for decoder in network.decoders
    ]
    assert len(set.union(*storages)) == sum(map(len, storages)) > 0


def test_the_beam_finds_exactly_the_replies_that_known_ngrams_can_form():
    network = small_network()
    known = KnownNgrams.count([pa.array([ids("我擅长钢琴"), ids("你擅长呀")]), pa.array([ids("好")])], 3)
    with torch.no_grad():
        stepper = GruStepper(
            network.decoder, network.encode([ids("你好")]), [[START]] * 8, network.first_word
        )
        (found,) = beam_search(stepper, 1, 8, 8, known.allow, wanted=16)
    replies = {"".join(VOCABULARY.decode(reply.ids)) for reply in found}
    assert replies == {"我擅长钢琴", "我擅长呀", "你擅长钢琴", "你擅长呀", "好"}


def test_detector_loss_on_a_worked_example():
    # P(z) is 3/4 for a question and 1/11 for another post. The question's key has probability 1/5.
    logits = torch.tensor([[3.0, 1, 4], [0.1, 9, 1]]).log()
    loss = detector_loss(logits, torch.tensor([0, NO_KEY]))
    assert loss.item() == pytest.approx((np.log(4 / 3) + np.log(11 / 10)) / 2 + np.log(5))
    assert detected_keys(logits).tolist() == [1, NO_KEY]


def test_a_post_is_detected_alike_whatever_else_is_in_its_batch():
    network = small_network()
    together = network.detect([list("你好"), list("我非常擅长钢琴呀"), []])
    torch.testing.assert_close(together[0], network.detect([list("你好")])[0])
