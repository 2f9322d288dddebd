import pytest

from train.responder.decoding import Candidate
from train.responder.grounding import Grounds
from train.responder.responder import Item, Responder
from train.responder.settings import Decoding
from train.responder.tokens import NEW_ITEM
from train.responder.vocabulary import SPECIAL, UNKNOWN_WORD, Vocabulary
from train.turns import Message

ALIEN = "104"  # with Sigourney Weaver, by Ridley Scott


@pytest.fixture(scope="module")
def responder(sample_workspace):
    return Responder.load(sample_workspace / "models/responder")


@pytest.mark.parametrize(
    ("said", "reply", "grounded"),
    [
        ("Hi", f"@{ALIEN} is a good one with Sigourney Weaver.", True),
        ("Hi", f"@{ALIEN} is a good one with Tom Hanks.", False),
        ("I like Tom Hanks", f"@{ALIEN} is a good one with Tom Hanks.", False),
        ("I like Tom Hanks", "I love Tom Hanks too.", True),
        (f"Who made @{ALIEN}?", "It is by Ridley Scott.", True),
        (f"Who is in @{ALIEN}?", "It has Tom Hanks.", False),
        ("Hi", "Do you like comedy or horror?", True),
        ("Hi", "Have you seen Alien (1979)?", False),
        (f"I saw @{ALIEN}", "I liked Alien (1979) too.", True),
    ],
)
def test_names_need_the_graph_or_the_conversation(responder, said, reply, grounded):
    context = responder.recommender.link([Message(role="seeker", text=said)])
    assert Grounds(responder.recommender, context).support(reply) == grounded


def test_a_likelier_false_claim_gives_way(responder, monkeypatch):
    vocabulary = Vocabulary([*SPECIAL, "has", "Tom", "Hanks", "Sigourney", "Weaver", UNKNOWN_WORD])
    false, true = (
        vocabulary.encode([NEW_ITEM, "has", *name.split()]) for name in ("Tom Hanks", "Sigourney Weaver")
    )
    written = [[Candidate(false, -1, True), Candidate(true, -9, True)]]
    monkeypatch.setattr("train.responder.responder.write_candidates", lambda *_: written)
    monkeypatch.setattr(Responder, "_best_items", lambda *_: [[Item(ALIEN, "Alien (1979)", 1.0)]])
    bot = Responder(responder.model, vocabulary, responder.settings, responder.recommender)
    assert (
        bot.reply([Message(role="seeker", text="Hi")], Decoding()).text == "Alien (1979) has Sigourney Weaver"
    )
