"""KBRD's steps 5 and 6: words biased by the user's vector, and the switch between a word and an item."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from train.responder.settings import ResponderSettings
from train.responder.tokenizer import ITEM, RARE


class OutputLayer(nn.Module):
    """P(word) = p softmax(W o + b + F(t)) and P(some item) = 1 - p, where p = sigmoid(w o + b).

    The softmax has two levels. The first covers the `frequent` first ids, of which RARE stands for all the
    others, and the second shares out RARE's probability. So training scores rare words only where one occurs.
    """

    def __init__(self, settings: ResponderSettings, words: int, user_width: int) -> None:
        super().__init__()
        width, bias_hidden = settings.width, settings.bias_hidden
        self.frequent = min(settings.frequent_words, words - 1)
        self.levels = [self.frequent, words - self.frequent]
        self.embeddings = nn.Parameter(torch.randn(words, width) * width**-0.5 / 2)
        self.word_bias = nn.Parameter(torch.zeros(words))
        self.switch = nn.Linear(width, 1)
        # The user vector tells training dialogs apart, so without much dropout F learns them by heart.
        self.dropout = nn.Dropout(settings.bias_dropout)
        self.user_layer = self.user_to_words = None
        if settings.vocabulary_bias:
            self.user_layer = nn.Sequential(
                nn.LayerNorm(user_width), nn.Linear(user_width, bias_hidden), nn.ReLU()
            )
            self.user_to_words = nn.ParameterList(torch.zeros(size, bias_hidden) for size in self.levels)

    @torch.no_grad()
    def start_from(self, counts: Tensor) -> None:
        """Set the biases to how often each token is a target, which would take training many steps to learn."""
        counts = counts + 0.5
        self.switch.bias.fill_((counts.sum() / counts[ITEM] - 1).log())
        counts[RARE] = counts[self.frequent :].sum()
        self.word_bias.copy_(counts.log() - counts.log().mean())

    def bias(self, users: Tensor, level: int) -> Tensor:
        """b + F(t) for the words of one level: [users, words]."""
        bias = self.word_bias.split(self.levels)[level]
        if level == 0:
            bias = bias.masked_fill(torch.arange(len(bias), device=bias.device) == ITEM, -torch.inf)
        if self.user_layer is None or self.user_to_words is None:
            return bias.expand(len(users), -1)
        return F.linear(self.dropout(self.user_layer(self.dropout(users))), self.user_to_words[level], bias)

    def logits(self, states: Tensor, bias: Tensor, level: int) -> Tensor:
        return torch.addmm(bias, states, self.embeddings.split(self.levels)[level].T)

    def losses(self, states: Tensor, targets: Tensor, users: Tensor, reply_of_token: Tensor) -> Tensor:
        """-log P of each target, where ITEM stands for any item: [N]. `targets` are on the CPU."""
        rare = (targets >= self.frequent).nonzero().squeeze(1)
        rare, targets = (each.to(states.device, non_blocking=states.is_cuda) for each in (rare, targets))
        is_item, is_rare = targets == ITEM, targets >= self.frequent
        switch = self.switch(states).squeeze(1).float()
        losses = F.binary_cross_entropy_with_logits(switch, (~is_item).float(), reduction="none")

        first = self.logits(states, self.bias(users, 0).index_select(0, reply_of_token), 0)
        losses = losses + F.cross_entropy(
            first, targets.masked_fill(is_rare, RARE), ignore_index=ITEM, reduction="none"
        )

        second = self.logits(states.index_select(0, rare), self.bias(users[reply_of_token[rare]], 1), 1)
        return losses.index_add(
            0, rare, F.cross_entropy(second, targets[rare] - self.frequent, reduction="none")
        )

    def log_probs(self, states: Tensor, biases: list[Tensor], users: Tensor, least: float = 0) -> Tensor:
        """log P of every next token: [N, words]. Column ITEM is any item.

        `biases` has `bias` of both levels, and `users` each state's row in them. Where the rare words together
        have under `least` of the likeliest token's chance, they are not scored and get none.
        """
        switch = self.switch(states)
        first = self.logits(states, biases[0].index_select(0, users), 0).log_softmax(1) + F.logsigmoid(switch)
        any_rare = first[:, RARE].clone()
        first[:, RARE], first[:, ITEM] = -torch.inf, F.logsigmoid(-switch).squeeze(1)
        rows = ((any_rare - first.amax(1)).exp() >= least).nonzero().squeeze(1)
        second = self.logits(states[rows], biases[1].index_select(0, users[rows]), 1).log_softmax(1)
        log_probs = F.pad(first, (0, self.levels[1]), value=-torch.inf)
        log_probs[:, self.frequent :].index_copy_(0, rows, second + any_rare[rows, None])
        return log_probs


def words_and_items(log_probs: Tensor, item_logits: Tensor) -> Tensor:
    """Step 6's one distribution: ITEM's probability shared out by the recommender. [N, words + items]"""
    items = log_probs[:, ITEM, None] + item_logits.log_softmax(1)
    joint = torch.cat([log_probs, items], 1)
    joint[:, ITEM] = -torch.inf
    return joint
