"""The recommender's pieces, on a catalogue small enough to work by hand."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse

from dialoom.core.errors import InputError
from train.recommender.answers import graph_paths
from train.recommender.blend import PRIOR_WEIGHTS, fit_blend
from train.recommender.catalogue import Catalogue
from train.recommender.data import MOST_MENTIONS, MOST_TURNS, ContextReader, Examples, prepare
from train.recommender.evaluation import baselines, evaluate_rankers
from train.recommender.matrices import Ragged, as_bytes, from_bytes, largest, load_arrays, save_arrays
from train.recommender.network import build_network
from train.recommender.recommender import Attended
from train.recommender.settings import RecommenderSettings
from train.recommender.signals import Memory, Signals
from train.recommender.training import RankingTask, chances
from train.turns import Dialog, Mention, Turn

LABELS = ["Alien", "Aliens", "Heat", "Weaver", "Horror"]
CATALOGUE = Catalogue(
    ids=["a", "b", "c", "d"],  # c and d are one film
    names=["Alien", "Aliens", "Heat", "Heat"],
    years=[1979, 1986, 1995, None],
    item_entities=np.array([0, 1, 2, 2]),
    iris=LABELS,
    labels=LABELS,
    relations=[("x/starring", False), ("x/genre", False), ("x/starring", True)],
    edges=np.array([(3, 2, 0), (0, 0, 3), (1, 0, 3), (0, 1, 4), (1, 1, 4), (2, 1, 4)]).T,
)


def turns(*texts):
    """The seeker speaks first. @a is an item, and a capitalised label another entity."""
    return [
        Turn(
            "recommender" if position % 2 else "seeker",
            text,
            tuple(
                Mention(*m.span(), m[2], m[1], bool(m[1]))
                for m in re.finditer(r"@(\w)|(Weaver|Horror)", text)
            ),
        )
        for position, text in enumerate(texts)
    ]


def read(*contexts, other_entities=True):
    return ContextReader(CATALOGUE, [], None, other_entities).read(contexts)


def numbered(items):
    ids = [str(item) for item in range(items)]
    return Catalogue(ids, ids, [None] * items, np.arange(items), ids, ids, [], np.zeros((3, 0), int))


def naming(item, position):
    return Turn("recommender" if position % 2 else "seeker", "x", (Mention(0, 1, None, str(item), True),))


def test_a_context_lists_who_named_what_and_when():
    context = turns("I like Weaver and @a", "Try @b", "I hated that one")
    #            entity, age, rank, seeker, item, disliked
    expected = [(1, 1, 0, False, True, True), (0, 2, 1, True, True, False), (3, 2, 2, True, False, False)]
    assert read(context).mentions.values.tolist() == expected
    assert read(context, other_entities=False).mentions.values["entity"].tolist() == [1, 0]


def test_naming_a_film_names_all_its_ids():
    contexts, expected = [turns("@c"), [], turns("Weaver", "@a")], [[0, 0, 1, 1], [0, 0, 0, 0], [1, 0, 0, 0]]
    assert (read(*contexts).named(CATALOGUE).toarray() > 0).tolist() == expected
    assert CATALOGUE.named(contexts).tolist() == expected


def test_the_paper_variant_computes_the_published_equations():
    settings = RecommenderSettings(variant="paper", width=8)
    data = prepare([Dialog("1", "train", turns("@a Weaver", "@b", "and @a", "@c"))], CATALOGUE, settings)
    network = build_network(data, data.examples, settings)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    entities, (first, _, second) = network.encoder(np.arange(4)), network.user.attention.score
    named = entities[[0, 1, 3]]  # a set: Alien counts once
    user = (second.weight @ torch.tanh(first.weight @ named.T)).softmax(1) @ named
    expected = user @ entities[[0, 1, 2, 2]].T + network.user.item_bias
    torch.testing.assert_close(
        network(data.examples.contexts, np.arange(4), np.zeros(4, np.float32))[1:], expected
    )


def test_the_default_learns_new_items_only_and_counts_repeats():
    data = prepare(
        [Dialog("1", "train", turns("@a", "@a or @b", "@b", "@c"))], CATALOGUE, RecommenderSettings()
    )
    assert (data.examples.targets.values.tolist(), data.only_repeats) == ([1, 2], 1)
    # The seeker's last turn named an item twice: once it was repeated, and two new items came instead.
    assert data.repeat_log_odds[8] == pytest.approx(np.log(1.1 / 12), abs=1e-3)


def test_the_blend_recovers_the_weights_that_drew_the_targets():
    rng, cases, items = np.random.default_rng(0), 512, 600
    network, title = 2 * rng.normal(size=(2, cases, items))
    targets = (1.2 * network - 0.5 * title + rng.gumbel(size=(cases, items))).argmax(1)
    catalogue = numbered(items)
    contexts = ContextReader(catalogue, [], None, True).read([[]] * cases)
    valid = Examples(contexts, Ragged.of(targets[:, None]), np.arange(cases), np.ones(cases, bool))

    def evidence(contexts):
        return iter([("network", network), ("title", sparse.csr_array(title))])

    assert fit_blend(evidence, valid, catalogue, seed=0) == pytest.approx(
        {"network": 1.2, "title": -0.5}, abs=0.1
    )
    assert fit_blend(evidence, valid.take(np.arange(0)), catalogue, seed=0) == PRIOR_WEIGHTS


def test_the_blend_weighs_a_bounded_sample_of_many_cases(monkeypatch):
    monkeypatch.setattr("train.recommender.blend.MOST_CASES", 30)
    valid = Examples(read(*[[]] * 99), Ragged.of([[0]] * 99), np.arange(99), np.ones(99, bool))
    weighed = []

    def evidence(contexts):
        weighed.append(len(contexts))
        return iter([("network", np.zeros((len(contexts), 4)))])

    fit_blend(evidence, valid, CATALOGUE, seed=0)
    assert weighed == [30]


def test_paths_follow_the_graph_most_specific_first():
    attended = [Attended(0, 0.7, False), Attended(3, 0.3, False), Attended(2, -0.1, True)]
    assert graph_paths(CATALOGUE, attended, column=1) == [
        "Weaver <-starring- Aliens",
        "Alien -starring-> Weaver <-starring- Aliens",
        "Alien -genre-> Horror <-genre- Aliens",
    ]


def test_evaluation_on_a_worked_example():
    always_a_b_c_d = SimpleNamespace(scores=lambda contexts: [[3, 2, 1, 0]] * len(contexts))
    test = [Dialog("1", "test", turns("@a", "@a or @b, yes @b", "@c?", "no item", "ok", "@c"))]
    training = [Dialog("2", "train", turns("@a @a", "@c"))]
    report = evaluate_rankers({"model": always_a_b_c_d, **baselines(CATALOGUE, training)}, CATALOGUE, test)
    standard, new = report["standard"], report["new_items"]
    assert (standard["turns"], standard["targets"], new["turns"], new["targets"]) == (2, 3, 1, 1)
    # The targets are a, b and c, and only b is new.
    for figures, ranks in [
        (standard["unmasked"]["model"], [1, 2, 3]),
        (standard["masked"]["model"], [np.inf, 1, np.inf]),
        (standard["unmasked"]["popularity"], [2, 3, 1]),
        (standard["unmasked"]["copy_context"], [1, 3, 1]),
        (new["unmasked"]["model"], [2]),
        (new["masked"]["popularity"], [2]),
    ]:
        assert figures["mrr@10"] == pytest.approx(np.mean(1 / np.array(ranks)), abs=1e-5)


def test_no_test_dialogs_give_counts_and_no_figures():
    report = evaluate_rankers(baselines(CATALOGUE, []), CATALOGUE, [])
    nothing = {"turns": 0, "targets": 0, "targets_from": {}}
    assert report == {"new_items": nothing, "standard": nothing}


def test_dialogs_of_another_catalogue_get_a_clear_message():
    dialogs = [Dialog("1", "test", turns("Hello", "@z"))]
    with pytest.raises(InputError, match="item z, which the recommender lacks"):
        evaluate_rankers({}, CATALOGUE, dialogs)


@pytest.mark.parametrize("scores", [[[1, 2]], [[1, 2, 3, np.nan]]])
def test_a_ranker_that_breaks_the_protocol_is_named(scores):
    with pytest.raises(InputError, match="ranker 'mine' must give"):
        evaluate_rankers(
            {"mine": SimpleNamespace(scores=lambda _: scores)},
            CATALOGUE,
            [Dialog("1", "test", turns("Hi", "@a"))],
        )


def test_an_item_that_the_seeker_disliked_is_not_liked_together_with_the_others():
    dialogs = [Dialog("1", "train", turns("@a", "@b or @c"), disliked=frozenset("b"))]
    examples = prepare(dialogs, CATALOGUE, RecommenderSettings()).examples
    together = Memory.of(examples, dialogs, CATALOGUE, words=0).liked_together.toarray()
    assert together[0, 2] > together[0, 1] == 0


@pytest.mark.parametrize("seed", range(5))
def test_contexts_that_continue_each_other_read_as_they_do_alone(seed):
    rng = np.random.default_rng(seed)
    texts = ["@a", "I hated @b", "I hated that one", "Weaver and @c", "no Horror", "I love @b", "ok"]
    dialogs = [turns(*rng.choice(texts, 40).tolist()) for _ in range(2)]
    contexts = [dialog[:end] for dialog in dialogs for end in [*range(0, 41, 3), 5, 5, 9]]
    together = read(*contexts)
    for row, context in enumerate(contexts):
        found, alone = together.take(np.array([row])), read(context)
        assert found.mentions.values.tolist() == alone.mentions.values.tolist()
        assert (
            found.history.values[["age", "seeker"]].tolist()
            == alone.history.values[["age", "seeker"]].tolist()
        )


def test_a_long_context_keeps_its_latest_turns_and_its_latest_entities_however_old():
    assert read(turns("@a", *["ok"] * 100)).mentions.values[["entity", "age"]].tolist() == [(0, 100)]
    contexts = ContextReader(numbered(100), [], None, True).read([[naming(at, at) for at in range(100)]])
    assert contexts.history.values["age"].tolist() == list(reversed(range(MOST_TURNS)))
    assert contexts.mentions.values["entity"].tolist() == list(range(99, 99 - MOST_MENTIONS, -1))


def test_chances_follow_the_weights_up_to_certainty():
    assert chances(np.array([1.0, 100, 2, 1]), 2).tolist() == [0.25, 1, 0.5, 0.25]
    assert chances(np.array([1.0, 100]), 2).tolist() == [1, 1]


def test_the_loss_on_a_sample_of_items_is_near_the_loss_on_all():
    rng, catalogue = np.random.default_rng(0), numbered(2000)
    pairs = (2000 ** rng.random((400, 2))).astype(int) - 1
    dialogs = [Dialog(str(at), "train", [naming(a, 0), naming(b, 1)]) for at, (a, b) in enumerate(pairs)]
    settings = RecommenderSettings(width=4, sampled_items=200)
    data = prepare(dialogs, catalogue, settings)
    network = build_network(data, data.examples, settings).eval()
    torch.nn.init.normal_(network.user.item_bias, std=0.5)
    task = RankingTask(network, catalogue, data.examples, data.examples)
    steps = list(task.batches(0, rng))
    assert np.mean([step.drawn.sum() for step in steps]) == pytest.approx(200, rel=0.05)
    assert np.mean([task.loss(step).item() for step in steps]) == pytest.approx(
        task.validate()["valid_loss"], abs=0.05
    )


@pytest.mark.parametrize("seed", range(5))
def test_largest_keeps_what_sorting_each_row_would(seed, monkeypatch):
    monkeypatch.setattr("train.recommender.matrices.CELLS_AT_ONCE", 20)
    matrix = sparse.random_array((30, 12), density=0.3, format="csr", dtype=np.float32, rng=seed)
    dense = matrix.toarray()
    assert np.array_equal(largest(matrix, 3).toarray(), dense * (dense >= np.sort(dense)[:, -3, None]))


def test_saved_arrays_come_back_whatever_their_size(tmp_path):
    wide = sparse.csr_array((np.float32([1e6, 2]), ([0, 1], [70_000, 3])), shape=(2, 80_000))
    arrays = {"wide": wide, "empty": sparse.csr_array((300, 0), dtype=np.float32), "absent": None}
    save_arrays(tmp_path / "arrays", arrays | {"third": np.float32([1 / 3])})
    found = load_arrays(tmp_path / "arrays")
    assert np.array_equal(found["wide"].toarray(), wide.toarray())
    assert found["empty"].shape == (300, 0) and "absent" not in found
    assert found["third"].dtype == np.float32 and found["third"] == pytest.approx(1 / 3, rel=1e-3)


def test_a_table_in_bytes_keeps_each_row_to_its_own_scale():
    table = torch.tensor([[100.0, -30, 1], [0.01, 0.002, -0.02], [0, 0, 0]])
    stored = as_bytes({"a.table": table, "other": table}, ("table",))
    found = from_bytes(stored)
    assert stored["a.table"].dtype == torch.int8 and found.keys() == {"a.table", "other"}
    assert ((found["a.table"] - table).abs() <= torch.tensor([[100], [0.02], [0]]) / 250).all()
    assert torch.equal(found["other"], table)


def test_an_item_two_steps_away_is_liked_nearby():
    catalogue = numbered(4)
    dialogs = [Dialog(str(at), "train", [naming(at, 0), naming(at + 1, 1)]) for at in range(2)]
    data = prepare(dialogs, catalogue, RecommenderSettings())
    memory = Memory.of(data.examples, dialogs, catalogue, len(data.reader.vocabulary))
    signals = Signals(catalogue, memory, data.item_sentences, None, np.arange(4))
    found = dict(signals(data.reader.read([[naming(0, 0)]])))
    assert found["liked_together"].toarray().nonzero()[1].tolist() == [0, 1]
    assert found["liked_nearby"].toarray().nonzero()[1].tolist() == [0, 1, 2]


def test_masks_and_the_copying_baseline_are_the_same_in_a_run_of_contexts_as_alone():
    first, second = turns("@a", "@b", "hi", "@a and @c"), turns("@b", "@a")
    contexts = [first[:1], first[:2], first, second[:1], [], second, first[:3], first[:3]]
    assert CATALOGUE.named(contexts).tolist() == [CATALOGUE.named([each])[0].tolist() for each in contexts]
    copying = baselines(CATALOGUE, [])["copy_context"]
    alone = np.vstack([copying.scores([context]) for context in contexts])
    assert copying.scores(contexts).argsort(stable=True).tolist() == alone.argsort(stable=True).tolist()
