from dataclasses import replace

import pytest

from train.responder.grounding import Grounds
from train.responder.responder import Responder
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


def said(responder, monkeypatch, variant, post, candidates):
    """The reply when the Transformer writes these candidates, with X for the item."""
    config = responder.recommender.config
    settings = config.settings.model_copy(update={"variant": variant})
    recommender = replace(responder.recommender, config=config.model_copy(update={"settings": settings}))
    recommender.__dict__["listener"] = responder.recommender.listener
    monkeypatch.setattr(Responder, "generate", lambda *_: [[text.split() for text in candidates]])
    reply = replace(responder, recommender=recommender).reply(post, require={"items": [ALIEN]})
    return reply.text.replace("Alien (1979)", "X"), reply.composed


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        (["<item> has Tom Hanks", "<item> has Sigourney Weaver"], ("X has Sigourney Weaver", False)),
        (["call 415 555 0123", "you are a stupid idiot", "sure"], ("Sure", False)),
        (["<item> has Tom Hanks", "go kill yourself"], ("How about X?", True)),
    ],
)
def test_as_published_a_false_name_or_an_unsafe_reply_gives_way(responder, monkeypatch, candidates, expected):
    assert said(responder, monkeypatch, "paper", "No science fiction", candidates) == expected


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        (
            ["I saw <item> last week .", "it is a comedy . have you seen <item> ?"],
            ("Have you seen X?", False),
        ),
        (["<item> is a great comedy .", "try <item> , I loved it .", "hello ."], ("How about X?", True)),
    ],
)
def test_by_default_only_a_sentence_without_a_claim_is_kept(responder, monkeypatch, candidates, expected):
    text, composed = said(responder, monkeypatch, "default", "I loved @101", candidates)
    assert (text.partition("? ")[0].rstrip("?") + "?", composed) == expected


def test_a_description_that_the_guard_refuses_is_not_quoted(responder, monkeypatch):
    monkeypatch.setattr(responder.recommender.listener.facts, "description", lambda _: "Call 415-555-0123.")
    reply = responder.reply(f"What is @{ALIEN} about?")
    assert "Ridley Scott" in reply.text and "555" not in reply.text
