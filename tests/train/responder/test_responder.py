import json
import re
import shutil

import pytest
import torch
from pydantic import ValidationError

from dialoom.core.errors import InputError
from tests.conftest import run
from train.conversation.choosing import Wishes
from train.responder.evaluation import evaluate_replies
from train.responder.responder import FILES, Responder
from train.responder.settings import Decoding, ResponderSettings
from train.responder.training import train_responder
from train.turns import Dialog, Message, Turn, read_dialogs

ASKING = Message(role="seeker", text="I want something scary for tonight.")
TINY = ResponderSettings(width=16, feed_forward=16, epochs=1, precision="float32")


@pytest.fixture(scope="module")
def responder(sample_workspace):
    return Responder.load(sample_workspace / "models/responder")


@pytest.fixture(scope="module")
def dialogs(sample_workspace):
    return read_dialogs(sample_workspace / "release/knowledge")


@pytest.mark.parametrize("method", ["greedy", "beam", "sample"])
def test_asked_again_and_again_it_names_new_catalogue_titles(responder, method):
    catalogue = responder.recommender.catalogue
    conversation, named = [ASKING], []
    for _ in range(4):
        reply = responder.reply(conversation, Decoding(method=method))
        assert "<" not in reply.text and re.fullmatch(r"[^a-z].*[.!?]", reply.text)
        for item in reply.items:
            assert item.title == catalogue.titles[catalogue.index[item.id]] and item.title in reply.text
        named += [item.id for item in reply.items]
        # A client of --jsonl sends the reply back as it got it: with titles, not ids.
        conversation.append(Message(role="recommender", text=reply.text))
        conversation.append(Message(role="seeker", text="I have seen that one. Can you suggest another?"))
    assert len(set(named)) == len(named) >= 3


def test_it_takes_a_string_or_dicts_and_reads_any_case(responder):
    reply = responder.reply([ASKING])
    assert responder.reply(ASKING.text) == responder.reply([{"role": "seeker", "text": ASKING.text}]) == reply
    assert responder.vocabulary.unknown not in responder.vocabulary.encode(["I", "i", "WANT"])
    assert reply.text in repr(reply) and len(repr(responder)) < 100


def test_with_every_item_named_it_replies_without_one(responder):
    everything = Message(
        role="seeker", text=" ".join(f"@{item}" for item in responder.recommender.catalogue.ids)
    )
    reply = responder.reply([everything, ASKING])
    assert reply.text and not reply.items


@pytest.mark.parametrize("texts", [[], [""], ["😀 你好 <item> <end>"], ["word " * 2000] * 40])
def test_odd_conversations_get_a_reply(responder, texts):
    messages = [Message(role=["seeker", "recommender"][at % 2], text=text) for at, text in enumerate(texts)]
    assert re.search(r"\w", responder.reply(messages).text)


def test_the_guard_answers_in_a_batch_without_items_and_only_the_latest_turn(responder):
    despair = Message(role="seeker", text="I want to end my life tonight.")
    doubt = Message(role="seeker", text="Am I talking to a real person or a bot?")
    cared_for = responder.reply([despair]).message
    conversations = [[despair, ASKING], [ASKING], [doubt], [despair, cared_for, ASKING]]
    replies = responder.replies([Wishes(turns=messages) for messages in conversations])
    assert [reply.guard for reply in replies] == ["crisis", None, "bot", None]
    assert "988" in cared_for.text == replies[0].text and not replies[0].items + replies[2].items


def test_no_sample_shows_a_personal_detail_of_an_uncleaned_release(responder):
    def dialog(text):
        return Dialog(text, "test", [Turn("seeker", text), Turn("recommender", "Thanks.")])

    dialogs = [dialog("Call me on 415-555-0123"), dialog("Hello")]
    _, samples = evaluate_replies(responder, dialogs, 2, 2, seed=0)
    assert [sample["context"] for sample in samples] == [["seeker: Hello"]]


def test_the_trained_switch_recommends_where_people_do(responder, dialogs):
    test = [dialog for dialog in dialogs if dialog.split == "test"]
    metrics, samples = evaluate_replies(responder, test, 100, 5, seed=0)
    assert metrics["recommends_when_person_did"] > 0.7 > 0.4 > metrics["recommends_when_person_did_not"]
    assert 1 < metrics["perplexity_without_item_choice"] < metrics["perplexity_with_item_choice"] < 20
    assert metrics["distinct_replies_per_reply"] > 0.2
    assert len(samples) == 5 and not any("@" in sample["reference"] for sample in samples)


def test_training_needs_no_validation_split_and_is_decided_by_the_seed(responder, dialogs):
    first, again, other = (
        train_responder(dialogs[:8], responder.recommender, TINY.model_copy(update={"seed": seed}))[0].network
        for seed in (0, 0, 1)
    )
    torch.testing.assert_close(first.state_dict(), again.state_dict(), rtol=0, atol=0)
    assert not torch.equal(first.output.embeddings, other.output.embeddings)


@pytest.mark.parametrize(
    ("role", "cause"), [("seeker", "Check the roles"), ("recommender", "lower min_count")]
)
def test_dialogs_with_nothing_to_learn_are_refused(responder, role, cause):
    with pytest.raises(InputError, match=cause):
        train_responder([Dialog("1", "train", [Turn(role, "hello")])], responder.recommender, TINY)


def test_sizes_that_do_not_fit_are_refused():
    with pytest.raises(ValidationError, match="must divide"):
        ResponderSettings(width=10, heads=3)


def test_a_missing_or_damaged_model_is_named(sample_workspace, tmp_path):
    with pytest.raises(InputError, match="no responder is here"):
        Responder.load(tmp_path)
    copy = shutil.copytree(sample_workspace / "models/responder", tmp_path / "bot")
    (copy / FILES.weights).write_bytes((copy / FILES.weights).read_bytes()[:1000])
    with pytest.raises(InputError, match="damaged"):
        Responder.load(copy)


def test_a_copied_folder_chats_alone_at_the_prompt_and_in_json_lines(sample_workspace, responder, tmp_path):
    shutil.copytree(sample_workspace / "models/responder", tmp_path / "my 机器人")
    chat = ("dialoom", "chat", "kbrd", "--model", "my 机器人")
    first, thanks = responder.reply([ASKING]), Message(role="seeker", text="Thanks, bye!")
    second = responder.reply([ASKING, first.message, thanks])
    assert first.items and not second.items
    assert (
        run(*chat, cwd=tmp_path, stdin=f"{ASKING.text}\n{thanks.text}\n").stdout
        == f"{first.text}\n{second.text}\n"
    )

    lines = ['{"turns": [{"role": "bot", "text": "hi"}]}', json.dumps({"turns": [ASKING.model_dump()]})]
    refused, answered = map(
        json.loads, run(*chat, "--jsonl", cwd=tmp_path, stdin="\n".join(lines)).stdout.splitlines()
    )
    assert "role" in refused["error"]
    assert (answered["reply"], answered["guard"], answered["composed"]) == (first.text, None, True)
    assert [item["id"] for item in answered["items"]] == [item.id for item in first.items]
