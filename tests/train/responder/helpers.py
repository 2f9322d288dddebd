import torch

from train.responder.data import EncodedTurn, pack_batch
from train.responder.network import ResponderNetwork
from train.responder.settings import ResponderSettings

CPU = torch.device("cpu")
USERS = torch.randn(8, 5, generator=torch.Generator().manual_seed(0))


def random_model(words=20, **settings):
    """Every weight is random, also those that start at zero."""
    torch.manual_seed(0)
    sizes = {"width": 16, "feed_forward": 24, "bias_hidden": 6, "frequent_words": 10}
    model = ResponderNetwork(ResponderSettings(**sizes | settings), words, USERS.shape[1])
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return model.eval()


def reply_losses(model, context, ids, user=0):
    """-log P of each token of one reply and of its end, by the training path."""
    return model(pack_batch([[*context, EncodedTurn(True, list(ids), user)]], USERS, CPU))
