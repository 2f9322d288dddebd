from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.execution.subcommand import Jsonl, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from corpus.profiles.annotator import Pair, ProfileAnnotator


@subcommand
def run(
    post: Annotated[str | None, typer.Argument(help="The post. Default: ask at a prompt.")] = None,
    response: Annotated[str | None, typer.Argument(help="The response. Default: ask at a prompt.")] = None,
    key: Annotated[
        str | None, typer.Option(help="Take this key as true and only label the position.")
    ] = None,
    release: Annotated[
        Path | None, typer.Option(help="Profile release to use. Default: this workspace's artifacts.")
    ] = None,
    jsonl: Jsonl = False,
    params: ParamsFile = None,
) -> None:
    """Say whether a post and its response are a profile triple, and where the value stands.

    Example: dialoom annotate profiles 你是哪里人 我是苏州人呀
    """
    from corpus.profiles.annotator import Pair, ProfileAnnotator
    from corpus.profiles.settings import PositionSettings
    from pipeline.execution.serving import serve_jsonl, typed_lines
    from pipeline.stages.table import release_in_place_of
    from pipeline.workspace.params import Params

    release = release or release_in_place_of(layout.MINED)
    if release and not params:
        annotator = load_annotator(release)
    else:
        pairs, mined, vectors = [release] * 3 if release else [layout.PAIRS, layout.MINED, layout.VECTORS]
        annotator = ProfileAnnotator.load(
            pairs, mined, vectors, Params(params).section("label_positions", PositionSettings)
        )

    def answer(pairs: Sequence[Pair]) -> list[dict[str, Any]]:
        return annotator.annotate([pair.model_copy(update={"key": pair.key or key}) for pair in pairs])

    if jsonl:
        serve_jsonl(Pair, answer)
        return
    for asked, said in zip(typed_lines(post, "post> "), typed_lines(response, "response> "), strict=False):
        print(_readable(said, answer([Pair(post=asked, response=said)])[0]))


def load_annotator(release: Path) -> ProfileAnnotator:
    """It labels with the parameters that made the release."""
    from corpus.profiles.annotator import ProfileAnnotator
    from corpus.profiles.settings import PositionSettings
    from corpus.profiles.spec import SPEC_FILE
    from dialoom.core.tables import written_by
    from pipeline.release.manifest import read_manifest

    written_by("mine-profiles", release / SPEC_FILE)
    settings = PositionSettings(**read_manifest(release)[0].stages["label-positions"].parameters)
    return ProfileAnnotator.load(release, release, release, settings)


def request_model() -> type[Pair]:
    from corpus.profiles.annotator import Pair

    return Pair


def load_answerer(folder: Path) -> Callable[[Sequence[Pair]], list[dict[str, Any]]]:
    return load_annotator(folder).annotate


def _readable(response: str, answer: dict[str, Any]) -> str:
    label = answer.get("statement", answer)
    if label["key"] is None:
        return "No profile triple."
    if label["start"] is None:
        return f"{label['key']}: no word of the response has a vector, so there is no position."
    marked = f"{response[: label['start']]}【{label['value']}】{response[label['end'] :]}"
    notes = " (stated unasked)" * ("statement" in answer) + " (doubtful)" * label["doubtful"]
    return f"{label['key']}: {marked}{notes}"
