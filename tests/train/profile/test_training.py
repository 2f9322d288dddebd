import shutil
from random import Random

import numpy as np
import pyarrow.parquet as pq
import pytest

from corpus.profiles.spec import KeySpec, ProfileSpec
from corpus.text.preparer import TextPreparer
from dialoom.core.errors import InputError
from train.loop import Run
from train.profile.bot import ProfileBot
from train.profile.data import PairStream
from train.profile.evaluation import Turn, answer_figures, detector_figures, evaluate_profile_bot
from train.profile.fine_tuning import Frame
from train.profile.network import ProfileNetwork
from train.profile.settings import ProfileBotSettings, ProfileEvaluationSettings
from train.profile.training import FineTuningTask, PairTask, train_profile_bot

TINY = {"embedding": 16, "hidden": 16, "batch_size": 16, "max_steps": 3, "profile_steps": 2, "device": "cpu"}
QUICK = ProfileEvaluationSettings(pairs=30, replies=4, samples=4)


@pytest.fixture
def release(sample_workspace):
    return sample_workspace / "release/profiles"


def train(release, folder, run=None, **changes):
    folder.mkdir(exist_ok=True)
    train_profile_bot(release, folder, ProfileBotSettings(**TINY | changes), run)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def emptied(release, folder, *tables):
    shutil.copytree(release, folder, copy_function=shutil.copyfile)
    for name in tables:
        pq.write_table(pq.read_table(release / name)[:0], folder / name)
    return folder


def test_a_run_killed_in_every_phase_resumes_to_the_same_bytes(release, tmp_path):
    def kill(done, total):
        if done == 2 and total not in killed:
            killed.append(total)
            raise KeyboardInterrupt

    killed = []
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            train(release, tmp_path / "resumed", Run(tmp_path / "checkpoints", 0, kill))
    run = Run(tmp_path / "checkpoints")
    assert train(release, tmp_path / "resumed", run) == train(release, tmp_path / "whole")
    assert list(run.curves) == ["pairs", "profile", "matcher"]


def test_max_steps_shortens_only_the_last_pass(bot, release):
    settings = ProfileBotSettings(max_steps=7)
    stream = PairStream(release, "train", bot.vocabulary, settings)
    task = PairTask(ProfileNetwork([], [], settings), stream, 5 * settings.batch_size, stream)
    lengths = [len(list(task.batches(epoch, np.random.default_rng(0)))) for epoch in range(task.epochs)]
    assert lengths == [5, 2]


def test_a_key_added_to_the_spec_is_learnt_without_any_triples(release, tmp_path):
    release = emptied(
        release, tmp_path / "release", "triples.parquet", "positions.parquet", "post_labels.parquet"
    )
    pet = KeySpec(questions=["你养什么宠物", "你有宠物吗"], values=["猫"], answers=["我养了一只<value>"])
    ProfileSpec(keys={"pet": pet}).save(release)
    # The decoders write by fixed vectors, and narrow ones do not tell the tokens apart.
    sizes = {"embedding": 128, "hidden": 128, "retrieval": False}
    train(release, tmp_path / "model", profile_steps=40, learning_rate=0.02, **sizes)
    assert ProfileBot(tmp_path / "model").reply("你养啥宠物呀", {"pet": "刺猬"})[:2] == (
        "我养了一只刺猬",
        "pet",
    )


def test_a_release_without_pairs_is_refused(release, tmp_path):
    with pytest.raises(InputError, match="no training pair"):
        train(emptied(release, tmp_path / "release", "pairs.parquet"), tmp_path / "model")


@pytest.mark.parametrize(
    ("variant", "cuts"),
    [
        ("full", {("我喜欢", "呀")}),
        ("forward_from_value", {("", "呀")}),
        ("random_positions", {("", "喜欢音乐呀"), ("我", "音乐呀"), ("我喜欢", "呀"), ("我喜欢音乐", "")}),
    ],
)
def test_where_each_variant_puts_the_value(sample_workspace, release, variant, cuts):
    network = ProfileBot(sample_workspace / "models/profile").network
    network.settings = network.settings.model_copy(update={"variant": variant})
    spec = ProfileSpec.load(release)
    spec.keys["hobby"] = KeySpec(questions=["你有何爱好"], values=["音乐"])
    vocabulary = network.vocabulary
    stream = PairStream(release, "train", vocabulary, network.settings)
    task = FineTuningTask(network, stream, spec, TextPreparer(), 1)
    drawn = [task.anchored(Frame("hobby", "我喜欢", "呀"), Random(seed)) for seed in range(30)]
    assert {reply.anchor for reply in drawn} == {network.slot("hobby")}
    assert {
        ("".join(vocabulary.decode(r.before)), "".join(vocabulary.decode(r.after))) for r in drawn
    } == cuts


def test_how_each_variant_answers(sample_workspace):
    bot = ProfileBot(sample_workspace / "models/profile")

    def replies(variant):
        bot.network.settings = bot.network.settings.model_copy(update={"variant": variant})
        return [bot.reply("你又是哪里人", {"city": "锡林浩特"}, seed)[:2] for seed in range(5)]

    assert set(replies("value_only")) == {("锡林浩特", "city")}
    assert all(reply.startswith("锡林浩特") for reply, _ in replies("forward_from_value"))
    assert all(key is None and "锡林浩特" not in reply for reply, key in replies("seq2seq"))
    assert any(reply.index("锡林浩特") > 0 for reply, _ in replies("full"))


def test_without_retrieval_the_folder_holds_no_pairs_and_still_chats(release, tmp_path):
    assert "replies.parquet" not in train(release, tmp_path / "model", retrieval=False)
    assert ProfileBot(tmp_path / "model").reply("外面下大雨了", {}).source != "retrieved"


def test_seq2seq_has_one_phase_and_scores_as_never_using_the_profile(release, tmp_path):
    run = Run()
    train(release, tmp_path / "model", run, variant="seq2seq")
    metrics, _ = evaluate_profile_bot(tmp_path / "model", release, QUICK)
    assert list(run.curves) == ["pairs"]
    assert metrics["detector"]["model"] == metrics["detector"]["never_uses_profile"]


def test_the_samples_model_beats_its_baseline(sample_workspace, release):
    settings = ProfileEvaluationSettings(pairs=200, replies=12, samples=12)
    metrics, samples = evaluate_profile_bot(sample_workspace / "models/profile", release, settings)
    assert metrics["detector"]["model"]["balanced_accuracy"] > 0.7
    assert metrics["answers"]["states_value"] >= 0.75
    assert 1 < metrics["replies"]["perplexity_per_token"] < 30
    used = [sample["key"] is not None for sample in samples]
    assert len(used) == 12 and sum(used[:6]) >= 4 and sum(used[6:]) <= 2


def test_a_bare_interjection_asks_for_nothing(sample_workspace):
    bot = ProfileBot(sample_workspace / "models/profile")
    profile = {name: key.values[0] for name, key in bot.spec.keys.items()}
    assert {bot.reply(post, profile).key for post in ("哦", "啊?", "嗯", "哈哈")} == {None}


def test_an_empty_split_gives_no_figures(sample_workspace, release, tmp_path):
    release = emptied(release, tmp_path / "release", "pairs.parquet", "post_labels.parquet")
    metrics, _ = evaluate_profile_bot(sample_workspace / "models/profile", release, QUICK)
    assert metrics["detector"]["model"]["accuracy"] is metrics["answers"]["states_value"] is None
    assert metrics["replies"]["perplexity_per_token"] is None
    assert set(metrics["replies"]["model"].values()) == {None}


def test_metrics_on_worked_examples():
    detector = detector_figures(["age", "city", None, None, None], ["age", "name", None, None, None])
    assert detector["model"] == {"accuracy": 0.8, "balanced_accuracy": 0.75}
    assert detector["never_uses_profile"] == {"accuracy": 0.6, "balanced_accuracy": 0.5}

    def turns(value, *replies):
        return [Turn("几岁", "age", {"age": value}, reply, "age") for reply in replies]

    rephrased = turns("3", "我3岁", "3岁", "3岁", "3岁") + turns("7", "7岁", "7岁", "你猜", "7岁啦")
    spec = ProfileSpec(keys={"age": {"questions": ["几岁"], "values": ["1"], "answers": ["<value>岁!"]}})
    assert answer_figures(turns("19", "我19岁", "保密"), rephrased, spec) == {
        "questions": 2,
        "states_value": 0.5,
        "consistent_over_rephrasings": 0.5,
        "distinct_wordings": 3,
        "in_spec_wording": 5 / 8,
    }
