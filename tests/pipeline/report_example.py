"""A workspace small enough to check by hand, with markup wherever data can hold text."""

import pyarrow as pa
import pyarrow.parquet as pq

from dialoom.core.provenance import PROVENANCE, content_hash
from dialoom.core.writing import files_within
from pipeline.execution.outputs import write_json, write_metrics
from pipeline.release.build import freeze
from pipeline.release.manifest import Credits, ReleaseSettings
from pipeline.workspace import layout

MARKUP = """"'><b id=injected>&amp;</b><script>document.title='ran'</script>{{7*7}}"""
REMOVED = "a row that cleaning dropped"
IRI = "http://example.org/"


def record(folder, stage):
    files = sorted(files_within(folder))
    fields = {"content": content_hash(folder, files), "files": files, "made_from": {}, "parameters": {}}
    write_json(folder / PROVENANCE, {"stage": stage, **fields})


def stage(folder, name, rows=(0, 0), dropped=None, **figures):
    folder.mkdir(parents=True)
    record(folder, name)
    write_metrics(folder, *rows, dropped, {reason: [REMOVED] for reason in dropped or ()}, **figures)
    return folder


def write_table(folder, name, columns, rows):
    table = pa.Table.from_pylist([dict(zip(columns.split(), row, strict=True)) for row in rows])
    schema = pa.schema([field.with_metadata({"description": field.name}) for field in table.schema])
    pq.write_table(table.cast(schema), folder / f"{name}.parquet")


def knowledge(root):
    folder = stage(root / layout.LINKS, "link-entities", (1200, 1197), {"empty_text": 2, MARKUP: 1})
    catalogue = [
        ("1", "Alien", 1979),
        ("2", MARKUP, None),
        ("3", "Dune", None),
        ("4", "Heat", 1995),
        ("5", "Up", None),
    ]
    write_table(folder, "catalogue", "item_id title year", catalogue)
    links = [
        ("1", IRI + "Alien_(film)", "linked", 1.0, [IRI + "Alien_(game)"], [0.1], False),
        ("2", None, "absent", 0.0, [], [], False),
        ("3", None, "ambiguous", 0.7, [IRI + "Dune_(1984)", MARKUP], [0.7, 0.7], False),
        ("4", IRI + "Heat", "linked", 0.9, [IRI + "Heat_(1986)"], [0.75], False),
        ("5", IRI + "Up", "linked", 1.0, [IRI + "Up_(1976)"], [1.0], True),
    ]
    write_table(
        folder, "item_links", "item_id iri status score runners_up runner_up_scores overridden", links
    )
    messages = [
        ("a", "train", 0, "seeker", "😱 I liked @1 by ridley scott"),
        ("a", "train", 1, "recommender", "Try @2"),
        (MARKUP, "test", 0, "seeker", MARKUP + "x" * 300),
    ]
    write_table(folder, "messages", "dialog_id split position role text", messages)
    mentions = [
        ("a", 0, 16, 28, IRI + "Ridley_Scott" + MARKUP, None, "person", False),
        ("a", 0, 10, 12, IRI + "Alien_(film)", "1", "item", True),
        ("a", 1, 4, 6, None, "2", "item", True),
    ]
    write_table(folder, "mentions", "dialog_id position start end iri item_id kind marked", mentions)
    entities = [(number, f"{IRI}{number}", label) for number, label in enumerate(["Alien", MARKUP, "B", "C"])]
    write_table(folder, "entities", "entity_id iri label", entities)
    relations = [(0, IRI + "starring", False, 0, 2), (1, IRI + "starring", True, 2, 2)]
    write_table(folder, "relations", "relation_id iri inverse offset edges", relations)
    write_table(folder, "edges", "relation_id head tail", [(0, 0, 1), (0, 0, 2), (1, 1, 0), (1, 2, 0)])
    record(folder, "link-entities")
    freeze("knowledge", [folder], root / layout.KNOWLEDGE_RELEASE, ReleaseSettings(), Credits())

    model = stage(root / layout.RECOMMENDER, "train-recommender")
    (model / "curves.csv").write_text(
        "step,phase,epoch,train_loss,recall\n1,train,1,5,0.1\n2,train,2,2,nan\n3,train,3,1,0.3\n4,refit,1,2,\n"
    )
    scores = {
        "model": {"recall@10": 0.19, "recall@10_low": 0.178, "recall@10_high": 0.2},
        "popularity": {"recall@10": 0.057},
    }
    evaluation = stage(root / layout.KBRD_EVALUATION, "evaluate-kbrd", recommendation=scores)
    write_json(
        evaluation / "samples.json",
        [{"context": ["seeker: " + MARKUP], "reply": MARKUP, "reference": MARKUP}],
    )


def profiles(root):
    folder = stage(root / layout.POSITIONS, "label-positions", (3, 3))
    triples = [
        (0, "hobby", "钢琴", "你会什么", ["我", "非常", "擅长", "小提琴"]),
        (1, "hobby", MARKUP, MARKUP, [MARKUP]),
        (2, "age", "18岁", "你多大", ["我", "18", "岁"]),
    ]
    write_table(folder, "triples", "triple_id key value post response_tokens", triples)
    positions = [
        (2, 1, 3, [0.0, 0.9, 0.8], 0.9, False),
        (0, 3, 4, [-0.1, 0.2, 0.5, 0.9], 0.4, False),
        (1, None, None, [0.0], 0.0, True),
    ]
    write_table(folder, "positions", "triple_id position token_end cosines margin doubtful", positions)
    record(folder, "label-positions")
    freeze("profiles", [folder], root / layout.PROFILES_RELEASE, ReleaseSettings(), Credits())

    evaluation = stage(root / layout.PROFILE_EVALUATION, "evaluate-profile", **{MARKUP: 0.5})
    write_json(evaluation / "samples.json", [{"post": MARKUP, "reply": "我是泉州人", "key": "city"}])
