"""The one table of stages. The subcommands, dvc.yaml, params.yaml and `check` all follow from it.

A stage's function is `run` in the module of its name. That module may also have `describe`, which `check` calls.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.workspace import layout


class Input(NamedTuple):
    """A key of the `inputs` section: a folder of raw data, or a config file that starts as a copy of `built_in`."""

    default: str
    description: str
    built_in: str | None = None


class Stage(NamedTuple):
    command: str
    out: Path
    settings: str | None = (
        None  # named, not imported: a stage must not depend on the code of another's settings
    )
    reads: tuple[Path, ...] = ()
    inputs: tuple[str, ...] = ()
    endpoint_inputs: tuple[str, ...] = ()  # read only if the stage's settings name a SPARQL endpoint

    @property
    def name(self) -> str:
        return self.command.replace(" ", "-")

    @property
    def section(self) -> str:
        return self.name.replace("-", "_")

    @property
    def subcommand(self) -> str:
        """Both freeze stages share one, which takes the branch as an argument."""
        return "freeze" if self.command.startswith("freeze") else self.command

    @property
    def code(self) -> str:
        return self.subcommand.replace(" ", "-")

    @property
    def module(self) -> str:
        return "pipeline.stages." + self.code.replace("-", "_")

    @property
    def sections(self) -> dict[str, str]:
        """The stage's sections of params.yaml, each with its settings class."""
        shared = {"release": "pipeline.release.manifest:ReleaseSettings"} if self.code == "freeze" else {}
        return shared | ({self.section: self.settings} if self.settings else {})


class Branch(NamedTuple):
    data: tuple[Stage, ...]
    freeze: Stage
    models: tuple[Stage, ...]
    chat_inputs: tuple[str, ...]  # read by the chatbot and by no stage, so an edit reruns nothing


INPUTS = {
    "dialogs": Input("data/dialogs", "Recommendation dialogs and their catalogue."),
    "graph": Input("data/graph", "A knowledge graph: RDF dumps, tables of triples or JSON."),
    "facts": Input("data/facts", "Tables of facts about the items, by item id."),
    "domain": Input("config/domain.yaml", "Item types, predicates and aliases.", "kg/linking/films.yaml"),
    "overrides": Input(
        "config/overrides.csv", "Catalogue links that you decide.", "pipeline/sample/overrides.csv"
    ),
    "corrections": Input(
        "config/corrections.csv", "Mentions that you decide.", "pipeline/sample/corrections.csv"
    ),
    "judged_links": Input(
        "config/judged_links.csv", "Your verdicts on random links.", "pipeline/sample/judged_links.csv"
    ),
    "pairs": Input("data/pairs", "Chinese post and response pairs."),
    "labels": Input("data/labels", "Tables of pairs that you labelled with a profile key and value."),
    "judged_triples": Input(
        "config/judged_triples.csv", "Your verdicts on random triples.", "pipeline/sample/judged_triples.csv"
    ),
    "vectors": Input("data/vectors", "A word2vec file; if empty, vectors are trained."),
    "profile_spec": Input(
        "config/profile_spec.yaml", "The profile keys to mine.", "corpus/profiles/profile_spec.yaml"
    ),
    "profile": Input(
        "config/profile.yaml", "The profile that `chat profile` takes.", "train/profile/profile.yaml"
    ),
    "guard": Input(
        "config/guard.yaml", "Both bots' fixed replies, such as helplines.", "train/guard/replies.yaml"
    ),
}

KNOWLEDGE = Branch(
    data=(
        Stage("import-dialogs", layout.DIALOGS, "corpus.dialogs.records:DialogSettings", inputs=("dialogs",)),
        # An endpoint is asked only about the catalogue's items, spelt as the domain file says.
        Stage(
            "import-graph",
            layout.GRAPH,
            "kg.sources.settings:GraphSettings",
            reads=(layout.DIALOGS / "catalogue.parquet",),
            inputs=("graph", "facts"),
            endpoint_inputs=("domain", "overrides"),
        ),
        Stage(
            "link-entities",
            layout.LINKS,
            "kg.linking.settings:LinkSettings",
            reads=(layout.DIALOGS, layout.GRAPH),
            inputs=("domain", "overrides", "corrections"),
        ),
        Stage(
            "build-adjacency",
            layout.ADJACENCY,
            "kg.adjacency.graph:AdjacencySettings",
            reads=(layout.DIALOGS, layout.GRAPH, layout.LINKS),
        ),
    ),
    freeze=Stage(
        "freeze knowledge",
        layout.KNOWLEDGE_RELEASE,
        "pipeline.release.manifest:Credits",
        reads=(layout.DIALOGS, layout.GRAPH, layout.LINKS, layout.ADJACENCY),
        inputs=("judged_links",),
    ),
    models=(
        Stage(
            "train-recommender",
            layout.RECOMMENDER,
            "train.recommender.settings:RecommenderSettings",
            reads=(layout.KNOWLEDGE_RELEASE,),
        ),
        Stage(
            "train-responder",
            layout.RESPONDER,
            "train.responder.settings:ResponderSettings",
            reads=(layout.KNOWLEDGE_RELEASE, layout.RECOMMENDER),
        ),
        Stage(
            "evaluate kbrd",
            layout.KBRD_EVALUATION,
            "train.recommender.settings:KbrdEvaluationSettings",
            reads=(layout.KNOWLEDGE_RELEASE, layout.RECOMMENDER, layout.RESPONDER),
        ),
    ),
    chat_inputs=("guard",),
)
PROFILES = Branch(
    data=(
        Stage("import-pairs", layout.PAIRS, "corpus.pairs.schema:PairSettings", inputs=("pairs",)),
        Stage(
            "embed-words",
            layout.VECTORS,
            "corpus.vectors.settings:VectorSettings",
            reads=(layout.PAIRS,),
            inputs=("vectors",),
        ),
        Stage(
            "mine-profiles",
            layout.MINED,
            "corpus.profiles.settings:MiningSettings",
            reads=(layout.PAIRS,),
            inputs=("profile_spec", "labels"),
        ),
        Stage(
            "label-positions",
            layout.POSITIONS,
            "corpus.profiles.settings:PositionSettings",
            reads=(layout.MINED, layout.VECTORS),
        ),
    ),
    freeze=Stage(
        "freeze profiles",
        layout.PROFILES_RELEASE,
        "pipeline.release.manifest:Credits",
        reads=(layout.PAIRS, layout.VECTORS, layout.MINED, layout.POSITIONS),
        inputs=("judged_triples",),
    ),
    models=(
        Stage(
            "train-profile",
            layout.PROFILE_BOT,
            "train.profile.settings:ProfileBotSettings",
            reads=(layout.PROFILES_RELEASE,),
        ),
        Stage(
            "evaluate profile",
            layout.PROFILE_EVALUATION,
            "train.profile.settings:ProfileEvaluationSettings",
            reads=(layout.PROFILES_RELEASE, layout.PROFILE_BOT),
        ),
    ),
    chat_inputs=("profile", "guard"),
)
BRANCHES = {"knowledge": KNOWLEDGE, "profiles": PROFILES}


def stages(branches: Collection[str] = BRANCHES, from_release: bool = False) -> list[Stage]:
    """The stages of a workspace, in running order. One made from a release starts at training."""
    chosen = [branch for name, branch in BRANCHES.items() if name in branches]
    found = [] if from_release else [stage for branch in chosen for stage in (*branch.data, branch.freeze)]
    found += [stage for branch in chosen for stage in branch.models]
    shown = [stage.out for stage in found] + [branch.freeze.out for branch in chosen if from_release]
    return [*found, Stage("report", layout.REPORT, reads=tuple(shown))]


def sections(chosen: list[Stage]) -> dict[str, str]:
    """The sections of these stages' params.yaml, each with its settings class."""
    own = {name: settings for stage in chosen for name, settings in stage.sections.items()}
    return {"inputs": "pipeline.workspace.params:Inputs"} | own


SECTIONS = sections(stages())


def release_in_place_of(artifact: Path) -> Path | None:
    """The release with the tables of `artifact`, if the workspace has only that, as after `init --release`."""
    release = next(branch.freeze.out for branch in BRANCHES.values() if artifact in branch.freeze.reads)
    return release if release.exists() and not artifact.exists() else None


def dvc_yaml(chosen: list[Stage]) -> dict[str, Any]:
    fingerprint = {
        "cmd": "dialoom fingerprint-code",
        "outs": [layout.FINGERPRINTS.as_posix()],
        "always_changed": True,
    }
    measured = [stage for stage in chosen if stage.code not in ("freeze", "report")]
    return {
        "stages": {"fingerprint-code": fingerprint}
        | {stage.name: _dvc_stage(stage, chosen) for stage in chosen},
        "metrics": [(stage.out / "metrics.json").as_posix() for stage in measured],
        "plots": [_curve_plot(stage) for stage in chosen if stage.name.startswith("train-")],
    }


def _dvc_stage(stage: Stage, chosen: list[Stage]) -> dict[str, Any]:
    # A model depends on a release's data and not on its description, so a new version or licence retrains nothing.
    frozen_here = [other.out for other in chosen if other.code == "freeze" and stage.code != "report"]
    reads = [path / layout.CHECKSUMS if path in frozen_here else path for path in stage.reads]
    files = [path.as_posix() for path in (*reads, layout.FINGERPRINTS / f"{stage.code}.txt")]
    entry: dict[str, Any] = {
        "cmd": f"dialoom {stage.command}",
        "deps": [f"${{inputs.{name}}}" for name in stage.inputs] + files,
    }
    if stage.sections:
        entry["params"] = list(stage.sections)
    # DVC would delete a release or model before the rerun, which may then fail. The stage replaces it on success.
    # A clone lacks the raw data from which to make an import again.
    reads_raw_data = any(not INPUTS[name].built_in for name in stage.inputs)
    keep = stage.code == "freeze" or stage.name.startswith("train-") or reads_raw_data
    return entry | {"outs": [{stage.out.as_posix(): {"persist": True}} if keep else stage.out.as_posix()]}


def _curve_plot(stage: Stage) -> dict[str, Any]:
    curves = (stage.out / "curves.csv").as_posix()
    return {stage.name: {"x": "step", "y": {curves: "train_loss"}, "x_label": "epoch"}}
