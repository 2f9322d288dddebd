"""The stages and how they depend on each other, as written to a workspace's dvc.yaml."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.workspace import layout

# Named, not imported: a stage must not depend on the code of another's settings.
SECTIONS = {
    "inputs": "pipeline.workspace.params:Inputs",
    "import_dialogs": "corpus.dialogs.settings:DialogSettings",
    "import_graph": "kg.sources.settings:GraphSettings",
    "link_entities": "kg.linking.settings:LinkSettings",
    "build_adjacency": "kg.adjacency.settings:AdjacencySettings",
    "import_pairs": "corpus.pairs.settings:PairSettings",
    "embed_words": "corpus.vectors.settings:VectorSettings",
    "mine_profiles": "corpus.profiles.settings:MiningSettings",
    "label_positions": "corpus.profiles.settings:PositionSettings",
    "release": "pipeline.release.settings:ReleaseSettings",
    "freeze_knowledge": "pipeline.release.settings:Credits",
    "freeze_profiles": "pipeline.release.settings:Credits",
    "train_recommender": "train.recommender.settings:RecommenderSettings",
    "train_responder": "train.responder.settings:ResponderSettings",
    "train_profile": "train.profile.settings:ProfileBotSettings",
    "evaluate_kbrd": "train.recommender.settings:KbrdEvaluationSettings",
    "evaluate_profile": "train.profile.settings:ProfileEvaluationSettings",
}
RAW_DATA = ("dialogs", "graph", "pairs", "vectors")  # the inputs that are no config files


class Stage(NamedTuple):
    command: str
    out: Path
    reads: tuple[Path, ...] = ()
    inputs: tuple[str, ...] = ()  # keys of the `inputs` section

    @property
    def name(self) -> str:
        return self.command.replace(" ", "-")

    @property
    def section(self) -> str:
        return self.name.replace("-", "_")

    @property
    def code(self) -> str:
        """The stage module's name, which both freeze stages share."""
        return "freeze" if self.command.startswith("freeze") else self.name


class Branch(NamedTuple):
    data: tuple[Stage, ...]
    freeze: Stage
    models: tuple[Stage, ...]


BRANCHES = {
    "knowledge": Branch(
        (
            Stage("import-dialogs", layout.DIALOGS, inputs=("dialogs",)),
            # An endpoint is asked only about the catalogue's items, spelt as the domain file says.
            Stage(
                "import-graph",
                layout.GRAPH,
                (layout.DIALOGS / "catalogue.parquet",),
                ("graph", "domain", "overrides"),
            ),
            Stage("link-entities", layout.LINKS, (layout.DIALOGS, layout.GRAPH), ("domain", "overrides")),
            Stage("build-adjacency", layout.ADJACENCY, (layout.DIALOGS, layout.GRAPH, layout.LINKS)),
        ),
        Stage(
            "freeze knowledge",
            layout.KNOWLEDGE_RELEASE,
            (layout.DIALOGS, layout.GRAPH, layout.LINKS, layout.ADJACENCY),
        ),
        (
            Stage("train-recommender", layout.RECOMMENDER, (layout.KNOWLEDGE_RELEASE,)),
            Stage("train-responder", layout.RESPONDER, (layout.KNOWLEDGE_RELEASE, layout.RECOMMENDER)),
            Stage(
                "evaluate kbrd",
                layout.KBRD_EVALUATION,
                (layout.KNOWLEDGE_RELEASE, layout.RECOMMENDER, layout.RESPONDER),
            ),
        ),
    ),
    "profiles": Branch(
        (
            Stage("import-pairs", layout.PAIRS, inputs=("pairs",)),
            Stage("embed-words", layout.VECTORS, (layout.PAIRS,), ("vectors",)),
            Stage("mine-profiles", layout.MINED, (layout.PAIRS,), ("profile_spec",)),
            Stage("label-positions", layout.POSITIONS, (layout.MINED, layout.VECTORS)),
        ),
        Stage(
            "freeze profiles",
            layout.PROFILES_RELEASE,
            (layout.PAIRS, layout.VECTORS, layout.MINED, layout.POSITIONS),
        ),
        (
            Stage("train-profile", layout.PROFILE_BOT, (layout.PROFILES_RELEASE,)),
            Stage(
                "evaluate profile", layout.PROFILE_EVALUATION, (layout.PROFILES_RELEASE, layout.PROFILE_BOT)
            ),
        ),
    ),
}


def stages(branches: Collection[str] = BRANCHES, from_release: bool = False) -> list[Stage]:
    """The stages of a workspace, in running order. One made from a release starts at training."""
    chosen = [branch for name, branch in BRANCHES.items() if name in branches]
    found = [] if from_release else [stage for branch in chosen for stage in (*branch.data, branch.freeze)]
    found += [stage for branch in chosen for stage in branch.models]
    shown = [stage.out for stage in found] + [branch.freeze.out for branch in chosen if from_release]
    return [*found, Stage("report", layout.REPORT, tuple(shown))]


def dvc_yaml(chosen: list[Stage]) -> dict[str, Any]:
    fingerprint = {
        "cmd": "dialoom fingerprint-code",
        "outs": [layout.FINGERPRINTS.as_posix()],
        "always_changed": True,
    }
    measured = [stage for stage in chosen if stage.code not in ("freeze", "report")]
    return {
        "stages": {"fingerprint-code": fingerprint} | {stage.name: _dvc_stage(stage) for stage in chosen},
        "metrics": [(stage.out / "metrics.json").as_posix() for stage in measured],
        "plots": [_curve_plot(stage) for stage in chosen if stage.name.startswith("train-")],
    }


def _dvc_stage(stage: Stage) -> dict[str, Any]:
    files = [path.as_posix() for path in (*stage.reads, layout.FINGERPRINTS / f"{stage.code}.txt")]
    entry: dict[str, Any] = {
        "cmd": f"dialoom {stage.command}",
        "deps": [f"${{inputs.{name}}}" for name in stage.inputs] + files,
    }
    if stage.section in SECTIONS:
        entry["params"] = ["release", stage.section] if stage.code == "freeze" else [stage.section]
    # DVC would delete a release or model before the rerun, which may then fail. The stage replaces it on success.
    # A clone lacks the raw data from which to make an import again.
    reads_raw_data = not set(stage.inputs).isdisjoint(RAW_DATA)
    keep = stage.code == "freeze" or stage.name.startswith("train-") or reads_raw_data
    return entry | {"outs": [{stage.out.as_posix(): {"persist": True}} if keep else stage.out.as_posix()]}


def _curve_plot(stage: Stage) -> dict[str, Any]:
    curves = (stage.out / "curves.csv").as_posix()
    return {stage.name: {"x": "step", "y": {curves: "train_loss"}, "x_label": "epoch"}}
