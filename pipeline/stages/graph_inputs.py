"""Finds the graph sources that a run names, imports them, and reports what came of it."""

from collections import Counter
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from dask.system import CPU_COUNT

from dialoom.core.archives import unpack
from dialoom.core.errors import InputError
from dialoom.core.files import walk
from dialoom.core.tables import written_by
from dialoom.core.yaml_files import validate
from kg.sources.dumps import Imported, import_dumps
from kg.sources.lines import BLANK_NODE, EXAMPLES
from kg.sources.settings import GraphSettings
from pipeline.execution.cluster import dask_scheduler
from pipeline.execution.console import progress, say
from pipeline.execution.outputs import write_metrics
from pipeline.workspace import layout
from pipeline.workspace.params import Params


def choose_sources(
    params: Params, paths: list[Path] | None = None, endpoint: str | None = None
) -> tuple[list[Path], GraphSettings]:
    """The local files and the settings. Sources given here take the place of all those in the parameters."""
    settings = params.section("import_graph", GraphSettings)
    if paths or endpoint:
        values = {**settings.model_dump(), "urls": {}, "endpoint": endpoint}
        settings = validate(GraphSettings, values, Path("command line"))
    is_remote = settings.urls or settings.endpoint
    if not paths:
        paths = (
            [] if endpoint or (is_remote and not params.data("graph").exists()) else [params.data("graph")]
        )
    files = sorted(file for path in paths for file in walk(path))
    if not files and not is_remote:
        raise InputError(f"{paths[0]}: no files here. Add RDF dumps, or set import_graph.endpoint.")
    return files, settings


def read_files(files: list[Path], folder: Path, settings: GraphSettings, params: Params) -> list[Imported]:
    counts: list[int] = []
    with dask_scheduler(params, "Reading the graph"), progress("Read", " triples") as on_progress:

        def on_triples(count: int) -> None:
            counts.append(count)
            on_progress(sum(counts), None)

        opener = partial(unpack, threads=params.workers or CPU_COUNT)
        # A cluster's workers cannot call back into this process.
        return import_dumps(files, folder, settings, opener, None if params.scheduler else on_triples)


def read_endpoint(
    folder: Path,
    settings: GraphSettings,
    params: Params,
    dialogs: Path,
    domain: Path | None,
    overrides: Path | None,
) -> Imported:
    # An import of dumps should not wait for these to load.
    from kg.sources.endpoint import import_endpoint
    from pipeline.workspace.linking_files import load_domain, load_overrides

    catalogue = pq.read_table(written_by("import-dialogs", dialogs / "catalogue.parquet"))
    knowledge = load_domain(params, domain)
    chosen = [iri for iri in load_overrides(params, overrides).values() if iri]
    with progress("Asking the endpoint", " queries") as on_progress:
        tally = import_endpoint(
            catalogue, knowledge, folder, settings, layout.ENDPOINT_CACHE, chosen, on_progress
        )
    if not tally.kept:
        raise InputError(
            f"{settings.endpoint}: has none of the catalogue's items. "
            "Check the URL, and that the domain file's namespace and types are this graph's."
        )
    return Imported(str(settings.endpoint), "SPARQL", tally)


def no_triples(imported: list[Imported]) -> InputError:
    names = ", ".join(item.name for item in imported[:3]) or "The graph"
    return InputError(f"{names}: no triples found. Give N-Triples, N-Quads, Turtle, RDF/XML or JSON-LD.")


def report(folder: Path, imported: list[Imported]) -> None:
    """Write the metrics, and say what was skipped."""
    kept = sum(item.tally.kept for item in imported)
    if not kept:
        raise no_triples(imported)
    dropped: Counter[str] = Counter()
    examples: dict[str, list[str]] = {}
    for item in imported:
        dropped += item.tally.dropped
        for reason, found in item.tally.examples.items():
            name = Path(item.name).name
            lines = [f"{name}, line {line}: {text}" if line else text for line, text in found]
            examples[reason] = (examples.get(reason, []) + lines)[:EXAMPLES]
        if not item.syntax:
            say(f"{item.name}: not RDF, passed over.")
        elif item.tally.bad:
            say(f"{item.name}: bad lines skipped: {item.tally.bad:,}. See drop_examples.json in the output.")
    if blank := dropped[BLANK_NODE]:
        say(f"{blank:,} triples with a blank node were left out. Give those nodes IRIs to keep them.")
    sources = sum(item.syntax is not None for item in imported)
    write_metrics(folder, kept + dropped.total(), kept, dropped, examples, sources=sources)
    say(f"Imported {kept:,} triples.")
