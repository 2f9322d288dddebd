import pytest

from train.decoding import Candidate
from train.responder.grounding import Grounds
from train.responder.responder import Item, Responder
from train.responder.tokenizer import NEW_ITEM, SPECIAL
from train.turns import Message
from train.vocabulary import UNKNOWN_TOKEN, Vocabulary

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


@pytest.mark.parametrize(
    ("candidates", "said"),
    [
        (["<item> has Tom Hanks", "<item> has Sigourney Weaver"], "Fight Club 3000 has Sigourney Weaver"),
        (["call 415 555 0123", "you are a stupid idiot", "sure"], "Sure"),
        (["<item> has Tom Hanks"], "How about Fight Club 3000?"),
        (["go kill yourself"], "What would you like?"),
    ],
)
def test_a_likelier_reply_that_is_false_or_unsafe_gives_way(responder, monkeypatch, candidates, said):
    words = sorted({word for candidate in candidates for word in candidate.split()} - {NEW_ITEM})
    vocabulary = Vocabulary([*SPECIAL, *words, UNKNOWN_TOKEN], ignore_case=True)
    written = [
        Candidate(vocabulary.encode(text.split()), -50 * at, True) for at, text in enumerate(candidates)
    ]
    monkeypatch.setattr("train.responder.responder.write_candidates", lambda *_: [written])
    monkeypatch.setattr("train.responder.responder.ranked", lambda candidates, *_: candidates)
    monkeypatch.setattr(Responder, "_best_items", lambda *_: [[Item(ALIEN, "Fight Club 3000", 1.0)]])
    bot = Responder(responder.network, vocabulary, responder.settings, responder.recommender)
    assert bot.reply([Message(role="seeker", text="Hi")]).text == said
