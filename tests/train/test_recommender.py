"""Trains and uses recommenders on the bundled sample."""

import json
import re
import shutil

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import torch

from dialoom.core.errors import InputError
from dialoom.core.tables import rows_table
from kg.adjacency.graph import FACETS, ITEM_DETAILS
from pipeline.stages import evaluate_kbrd
from tests.conftest import run
from train.loop import Run
from train.profile.bot import ProfileBot
from train.recommender.answers import Request, answer, readable
from train.recommender.data import find_cases
from train.recommender.evaluation import baselines, evaluate_rankers
from train.recommender.new_items import add_items
from train.recommender.recommender import Recommender
from train.recommender.settings import RecommenderSettings
from train.recommender.training import train_recommender
from train.responder.responder import Responder
from train.turns import Message, read_dialogs

QUICK = {"width": 16, "epochs": 1, "members": 1, "refit": False, "vocabulary": 300}


@pytest.fixture(scope="module")
def release(sample_workspace):
    return sample_workspace / "release/knowledge"


@pytest.fixture(scope="module")
def recommender(sample_workspace):
    return Recommender.load(sample_workspace / "models/recommender")


def train(release, folder, run=None, **settings):
    folder.mkdir(exist_ok=True)
    train_recommender(release, folder, RecommenderSettings(**QUICK | settings), run)
    return Recommender.load(folder)


def changed(release, folder, table, change):
    shutil.copytree(release, folder)
    pq.write_table(change(pq.read_table(release / table)), folder / table)
    return folder


def ask(recommender, *texts, **options):
    messages = [Message(role="recommender" if n % 2 else "seeker", text=text) for n, text in enumerate(texts)]
    return answer(recommender, [Request(turns=messages)], **options)[0]


def titles(found):
    return [item["title"] for item in found["items"]]


def horror_share(recommender, *texts):
    """The probability given to films that the graph calls horror."""
    catalogue = recommender.catalogue
    horror = catalogue.around(catalogue.entity_index["http://dbpedia.org/resource/Horror_film"])
    items = ask(recommender, *texts, k=len(catalogue))["items"]
    return sum(
        item["score"] for item in items if catalogue.item_entities[catalogue.index[item["id"]]] in horror
    )


def evaluated(model, dialogs):
    test, training = ([d for d in dialogs if d.split == split] for split in ("test", "train"))
    rankers = {"model": model, **baselines(model.catalogue, training)}
    return evaluate_rankers(rankers, model.catalogue, test)["new_items"]["masked"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_wish_in_everyday_words_gets_fitting_films(recommender):
    assert horror_share(recommender, "something scary for tonight") > 0.6
    assert horror_share(recommender, "something to make me laugh") < 0.1


def test_recommend_takes_a_string_or_turns_and_agrees_with_the_command(sample_workspace):
    model, text = Recommender.load(str(sample_workspace / "models/recommender")), "I loved Alien"
    items = model.recommend(text, k=3)
    assert items == [(item["id"], item["title"], item["score"]) for item in ask(model, text, k=3)["items"]]
    assert items == model.recommend([{"role": "seeker", "text": text}], k=3)
    assert items == model.recommend((Message(role="seeker", text=text),), k=3)
    assert "128 items" in repr(model) and items[0].title in repr(items)
    with pytest.raises(InputError, match=r"turns\.0\.role"):
        model.recommend([{"role": "user", "text": text}])
    with pytest.raises(InputError, match="k is 0"):
        model.recommend(text, k=0)


def test_hating_is_not_loving(recommender):
    assert horror_share(recommender, "I loved The Shining") > 3 * horror_share(
        recommender, "I hated The Shining"
    )
    assert horror_share(recommender, "I love horror") > 3 * horror_share(recommender, "I can't stand horror")


def test_the_later_wish_counts_for_more(recommender):
    horror, comedy, filler = "I like horror", "I like comedy", "Anything else?"
    assert horror_share(recommender, comedy, filler, horror) > horror_share(
        recommender, horror, filler, comedy
    )


def test_a_named_film_is_not_recommended(recommender):
    everything = len(recommender.catalogue)
    shining = recommender.catalogue.ids[recommender.catalogue.titles.index("The Shining (1980)")]
    for text in ("I loved The Shining", f"I loved @{shining}"):
        found = titles(ask(recommender, text, k=everything + 5))
        assert len(found) == everything - 1
        assert "The Shining (1980)" not in found
    nothing_left = ask(recommender, " ".join(f"@{item}" for item in recommender.catalogue.ids))
    assert readable(nothing_left) == "No item is left that fits."


@pytest.mark.parametrize("mask_named", [False, True])
def test_scores_are_a_distribution_whatever_else_is_in_the_batch(recommender, release, mask_named):
    contexts = [[], *(case.context for case in find_cases(read_dialogs(release)[-8:]))]
    together = recommender.item_log_probs(contexts, mask_named)
    alone = torch.cat([recommender.item_log_probs([context], mask_named) for context in contexts])
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=0)
    torch.testing.assert_close(together.exp().sum(1), torch.ones(len(contexts)))
    assert torch.equal(together.isinf(), torch.from_numpy(recommender.catalogue.named(contexts)) & mask_named)


def test_explain_shows_attention_and_paths(recommender):
    found = ask(recommender, "I loved The Shining but I hated Toy Story", explain=True)
    liked, hated = found["attention"]
    assert "Shining" in liked["label"]
    assert liked["weight"] > 0 > hated["weight"]
    assert re.search(r"Toy Story.* \(disliked\)", readable(found))
    paths = [path for item in found["items"] for path in item["paths"]]
    assert paths
    assert all(path.startswith(liked["label"]) for path in paths)


def test_the_command_on_a_copied_model_has_the_recall_that_evaluate_reports(
    sample_workspace, release, tmp_path
):
    shutil.copytree(sample_workspace / "models/recommender", tmp_path / "模型")
    test = [dialog for dialog in read_dialogs(release) if dialog.split == "test"]
    cases = [case for case in find_cases(test) if case.by_recommender]
    lines = [
        json.dumps({"turns": [{"role": t.role, "text": t.text} for t in c.context], "k": 10}) for c in cases
    ]
    model = Recommender.load(tmp_path / "模型")
    for at, request in enumerate(map(json.loads, lines)):  # evaluate scores the model alone, without wants
        wants = model.listener.follow(model.link(request["turns"])).wants
        lines[at] = json.dumps(request | {"drop": [want.id for want in wants]})
    stdin = "\n".join(['{"turns": [], "k": 0}', *lines])
    output = run("dialoom", "recommend", "--jsonl", "--model", "模型", cwd=tmp_path, stdin=stdin).stdout
    refused, *answers = map(json.loads, output.splitlines())
    assert "line 1: k" in refused["error"]
    hits = [
        item in [found["id"] for found in answer["items"]]
        for case, answer in zip(cases, answers, strict=True)
        for item in case.new_items
    ]
    metrics = json.loads((sample_workspace / "reports/kbrd/metrics.json").read_bytes())
    masked = metrics["recommendation"]["new_items"]["masked"]
    assert masked["model"]["recall@10"] == pytest.approx(sum(hits) / len(hits), abs=1e-5)
    assert masked["model"]["recall@10_low"] > masked["popularity"]["recall@10_high"]


def test_the_paper_variant_learns_and_sees_only_a_set_of_entities(release, tmp_path):
    paper = train(release, tmp_path, variant="paper", layers=2, epochs=3, learning_rate=0.02)
    assert ask(paper, "I loved The Shining", "Or Toy Story?") == ask(
        paper, "I hated Toy Story and The Shining"
    )
    dialogs = read_dialogs(release)
    found = evaluated(paper, dialogs)
    assert found["model"]["recall@10"] > 1.5 * found["popularity"]["recall@10"]


def test_ablations_remove_the_graph_and_the_other_entities(release, tmp_path):
    ablated = train(release, tmp_path / "ablated", variant="paper", graph=False, other_entities=False)
    assert ask(ablated, "I like horror") == ask(ablated, "Hello") != ask(ablated, "I like The Shining")
    edgeless = changed(release, tmp_path / "release", "edges.parquet", lambda edges: edges.slice(0, 0))
    expected = train(edgeless, tmp_path / "edgeless", variant="paper", other_entities=False)
    assert ask(ablated, "I like The Shining") == ask(expected, "I like The Shining")


def test_a_killed_run_resumes_to_the_same_bytes_and_never_reads_the_test_split(release, tmp_path):
    train(release, tmp_path / "whole", refit=True)
    without_test = changed(
        release,
        tmp_path / "release",
        "messages.parquet",
        lambda rows: rows.filter(pc.field("split") != "test"),
    )
    killed = Run(tmp_path / "checkpoints", checkpoint_seconds=0.2)

    def kill_in_the_second_phase(done, total):
        if killed.curves and done == 30:
            raise KeyboardInterrupt

    killed.on_progress = kill_in_the_second_phase
    with pytest.raises(KeyboardInterrupt):
        train(without_test, tmp_path / "resumed", killed, refit=True)
    train(without_test, tmp_path / "resumed", Run(tmp_path / "checkpoints"), refit=True)
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")


def test_a_corpus_without_validation_dialogs_or_edges_still_trains(release, tmp_path):
    small = changed(release, tmp_path / "small", "messages.parquet", lambda rows: rows.slice(0, 12))
    assert len(ask(train(small, tmp_path / "model", graph=False), "Hello")["items"]) == 10


def test_dialogs_that_only_type_their_titles_train_and_are_scored(release, tmp_path):
    def unmark(rows):
        spans = rows.select(["dialog_id", "position", "start", "end", "iri", "item_id"])
        return spans.append_column("marked", [[False] * len(rows)])

    typed = changed(release, tmp_path / "release", "mentions.parquet", unmark)
    model, dialogs = train(typed, tmp_path / "model"), read_dialogs(typed)
    found = evaluated(model, dialogs)
    assert found["model"]["recall@10"] > 1.5 * found["popularity"]["recall@10"] > 0


def test_a_word_that_only_a_description_or_a_fact_has_finds_its_item(release, recommender, tmp_path):
    described, with_fact = (item.id for item in recommender.recommend("Hello", k=100)[-2:])
    folder = shutil.copytree(release, tmp_path / "release")
    pq.write_table(
        rows_table([(described, None, "A lonely axolotl.")], ITEM_DETAILS), folder / "item_details.parquet"
    )
    pq.write_table(
        rows_table([(with_fact, "place", "Zanzibar", None, "x")], FACETS), folder / "facets.parquet"
    )
    model = train(folder, tmp_path / "model")

    def score(item, text):
        return next(found.score for found in model.recommend(text, k=200) if found.id == item)

    assert score(described, "an axolotl") > 4 * score(described, "an aardvark")
    assert score(with_fact, "in Zanzibar") > 4 * score(with_fact, "in Timbuktu")


def test_dialogs_without_items_get_a_clear_message(release, tmp_path):
    itemless = changed(
        release,
        tmp_path / "release",
        "mentions.parquet",
        lambda rows: rows.filter(pc.field("item_id").is_null()),
    )
    with pytest.raises(InputError, match="no training dialog has a reply that names a catalogue item"):
        train(itemless, tmp_path / "model")


def test_a_folder_that_is_no_recommender_gets_a_clear_message(tmp_path):
    with pytest.raises(InputError, match="no recommender is here"):
        Recommender.load(tmp_path)
    (tmp_path / "config.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="train it again"):
        Recommender.load(tmp_path)


@pytest.mark.parametrize(
    ("load", "file"),
    [
        (Recommender.load, "recommender/weights.safetensors"),
        (Recommender.load, "recommender/edges.parquet"),
        (Responder.load, "responder/responder.safetensors"),
        (Responder.load, "responder/recommender/memory.safetensors"),
        (ProfileBot, "profile/weights.safetensors"),
    ],
)
def test_a_model_with_one_changed_bit_is_refused_until_it_is_copied_again(
    sample_workspace, tmp_path, load, file
):
    name = file.split("/")[0]
    shutil.copytree(sample_workspace / "models" / name, tmp_path / name)
    content = bytearray((tmp_path / file).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=rf"{name}: changed since train-{name} wrote it. Replace"):
        load(tmp_path / name)
    shutil.copytree(sample_workspace / "models" / name, tmp_path / name, dirs_exist_ok=True)
    (tmp_path / name / "NOTES.txt").write_text("my best run")
    assert load(tmp_path / name)


def test_a_model_is_not_scored_on_another_release(sample_workspace, release, tmp_path):
    (tmp_path / "trained_on.json").write_text('{"release": "0123"}')
    with pytest.raises(InputError, match="trained on another release"):
        evaluate_kbrd.run(release, tmp_path, replies=False, out=tmp_path / "report")


def test_a_misspelt_field_of_a_turn_is_refused():
    with pytest.raises(ValueError, match=r"turns\.0\.txet"):
        Request(turns=[{"role": "seeker", "text": "Hi", "txet": "Hello"}])


def test_a_text_encoder_is_used_and_travels_with_the_model(release, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the encoder extra")
    source, words = tmp_path / "encoder", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "horror", "qq", "zz"]
    config = transformers.BertConfig(
        vocab_size=len(words), hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
    )
    transformers.BertModel(config).save_pretrained(source)
    transformers.BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(source)
    train(release, tmp_path / "model", text_encoder=str(source))
    shutil.rmtree(source)
    recommender = Recommender.load(tmp_path / "model")
    assert ask(recommender, "qq") != ask(recommender, "zz")  # only the encoder knows these words
    assert not any(str(tmp_path) in path.read_text() for path in (tmp_path / "model").rglob("*.json"))
    assert len(ask(recommender)["items"]) == 10
    with pytest.raises(InputError, match="text_encoder: cannot load"):
        train(release, tmp_path / "model", text_encoder=str(source))


def test_a_large_catalogues_unnamed_items_are_ranked_and_understood_by_their_facts(
    release, tmp_path, monkeypatch
):
    monkeypatch.setattr("train.recommender.network.SMALL_CATALOGUE", 10)
    monkeypatch.setattr("train.recommender.network.MOST_LEARNT", 70)
    monkeypatch.setattr("train.recommender.signals.HUB", 5)
    monkeypatch.setattr("train.recommender.content.PAIRS_PER_FEATURE", 1)
    model = train(release, tmp_path, epochs=3, refit=True)
    catalogue, learnt = model.catalogue, model.scorer.signals.learnt
    unlearnt = np.setdiff1d(np.arange(len(catalogue)), learnt)
    horror = catalogue.around(catalogue.entity_index["http://dbpedia.org/resource/Horror_film"])
    is_horror = np.isin(catalogue.item_entities[unlearnt], horror)
    assert len(learnt) == 70 and is_horror.any()

    liked = [f"I loved @{catalogue.ids[item]}" for item in unlearnt[is_horror][:1]]
    for text in ("I love horror", *liked):
        scores = model.item_log_probs([model.link(text), model.link("Hello")]).exp().numpy()[:, unlearnt]
        for_wish, for_anyone = scores[:, is_horror].sum(1) / scores.sum(1)
        assert for_wish > 1.5 * for_anyone
    assert model.attention(model.link(liked[0]))[0].weight == 1

    add_items(tmp_path, [{"id": "new", "title": "Moth Orchard", "genre": "horror"}])
    assert "new" in [item.id for item in Recommender.load(tmp_path).recommend("I love horror", k=30)]


def test_an_item_named_long_ago_stays_masked(recommender):
    ids = recommender.catalogue.ids[:60]
    context = recommender.link(
        [{"role": ("seeker", "recommender")[at % 2], "text": f"@{item}"} for at, item in enumerate(ids)]
    )
    assert recommender.item_log_probs([context], mask_named=True).isinf().sum() == 60
