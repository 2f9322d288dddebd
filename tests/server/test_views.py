"""What the page is sent to review, measure and browse."""

import tarfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from pipeline.server.queues import _by_summed_doubt
from tests.pipeline import report_example as example


def decide(client, kind, card, verdict):
    saved = {"key": card["key"], "decision": card[verdict]["cells"], "was": card["decision"]}
    return client.put(f"/page/review/{kind}", json=saved).raise_for_status().json()


def cards(client, kind, **query):
    return client.get(f"/page/review/{kind}", params=query).raise_for_status().json()["cards"]


def test_names_come_by_summed_doubt_and_each_once_before_any_twice():
    order, counts = _by_summed_doubt(
        ["sure", "often", "once", "often", "sure"], np.array([0, 0.3, 0.5, 0.4, 0])
    )
    assert (order.tolist(), counts.tolist()) == ([3, 2, 0, 1, 4], [2, 2, 1, 2, 2])


def test_a_copied_release_is_browsed_and_not_decided(serve, tmp_path):
    example.knowledge(tmp_path)
    client = serve(tmp_path / "release/knowledge")
    found = client.get("/page/browse/dialogs", params={"q": "ALIEN"}).json()
    assert found["total"] == 1
    assert [mention["item_id"] for mention in found["rows"][0]["mentions"]] == ["1", None]
    assert client.get("/page/browse/dialogs", params={"q": "scott liked"}).json()["total"] == 1
    assert client.get("/page/browse/dialogs", params={"q": ".*"}).json()["total"] == 0
    (group,) = client.get("/page/browse/entity", params={"iri": example.IRI + "2"}).json()["neighbours"]
    assert (group["relation"], group["incoming"], group["entities"][0]["label"]) == (
        "starring",
        True,
        "Alien",
    )

    queue = cards(client, "catalogue")
    assert [card["key"]["item_id"] for card in queue] == ["3", "4", "1", "2", "5"]
    refused = client.put(
        "/page/review/catalogue", json={"key": queue[0]["key"], "decision": {"iri": ""}, "was": None}
    )
    assert (refused.status_code, "made elsewhere" in refused.json()["error"]) == (409, True)


def test_pages_hold_every_undecided_row_once(serve, workspace):
    client = serve(workspace)
    first = cards(client, "catalogue")[0]
    decide(client, "catalogue", first, "accept")
    seen, start = [], 0
    while start is not None:
        page = client.get("/page/review/catalogue", params={"start": start}).json()
        seen, start = seen + [card["key"]["item_id"] for card in page["cards"]], page["next"]
    items = pq.read_table(workspace / "release/knowledge/catalogue.parquet")["item_id"].to_pylist()
    assert sorted([*seen, first["key"]["item_id"]]) == sorted(items)
    assert cards(client, "catalogue", decided=True)[0]["decision"] == first["accept"]["cells"]


def test_only_the_decided_branch_is_said_to_rerun(serve, workspace):
    client = serve(workspace)
    assert client.get("/page/review/triples").json()["pending"]["stages"] == []
    assert decide(client, "triples", cards(client, "triples")[0], "reject")["pending"]["stages"] == [
        *(
            "mine-profiles",
            "label-positions",
            "freeze-profiles",
            "train-profile",
            "evaluate-profile",
            "report",
        )
    ]


def test_a_decision_that_names_no_item_or_no_column_is_refused(serve, workspace):
    client = serve(workspace)
    for key, decision in [
        ({"item_id": "none"}, {"iri": ""}),
        ({}, {"iri": ""}),
        ({"item_id": "1"}, {"x": ""}),
    ]:
        saved = {"key": key, "decision": decision, "was": None}
        assert client.put("/page/review/catalogue", json=saved).status_code == 400


def test_a_sample_whose_rows_changed_gives_way_to_a_new_one(serve, workspace):
    judged = workspace / "config/judged_triples.csv"
    judged.write_text("kind,sample,row,verdict\ntriples,1,r0000000000000001,right\n")
    client = serve(workspace)
    state = client.get("/page/measure/triples").json()
    assert (state["outdated"], state["sample"], state["precision"]) == (True, 2, None)
    verdict = {"sample": 2, "row": state["card"]["row"], "verdict": "wrong", "was": None}
    assert client.put("/page/measure/triples", json=verdict | {"sample": 1}).status_code == 409
    found = client.put("/page/measure/triples", json=verdict).json()["precision"]
    assert (found["right"], found["judged"]) == (0, 1)


def test_a_workspace_of_format_1_is_served_and_told_to_upgrade(serve, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "api/format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    client = serve(next(tmp_path.rglob("dvc.yaml")).parent)
    assert (
        "link-entities"
        in decide(client, "catalogue", cards(client, "catalogue")[0], "reject")["pending"]["stages"]
    )
    for kind in ("mentions", "triples"):
        assert decide(client, kind, cards(client, kind)[0], "accept")["needs_upgrade"]
        assert client.get(f"/page/measure/{kind}").json()["card"]
    assert client.post("/recommend", json={"turns": [], "explain": True}).json()["items"]
