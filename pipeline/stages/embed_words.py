from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

SIMILARITY_FOLDER = "similarity"


@subcommand
def run(
    pairs: Annotated[Path, typer.Option(help="Folder that import-pairs wrote.")] = layout.PAIRS,
    vectors: Annotated[
        Path | None,
        typer.Option(help="A word2vec file to use in place of training. Default: inputs.vectors."),
    ] = None,
    similarity: Annotated[
        list[Path] | None,
        typer.Option(help="Rated word pairs to report on. Default: the folder similarity in inputs.vectors."),
    ] = None,
    out: Out = layout.VECTORS,
    params: ParamsFile = None,
) -> None:
    """Train word vectors on the pairs, or read them from a word2vec file.

    Example: dialoom embed-words --similarity wordsim-240.txt
    """
    from corpus.pairs.schema import PAIRS_FILE
    from corpus.vectors.settings import VectorSettings
    from corpus.vectors.table import correlate, read_ratings
    from corpus.vectors.training import embed_words
    from dialoom.core.errors import InputError
    from dialoom.core.files import list_files
    from dialoom.core.tables import written_by
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    given = Params(params)
    settings = given.section("embed_words", VectorSettings)
    corpus = written_by("import-pairs", pairs / PAIRS_FILE)
    home = given.data("vectors")
    rated = list_files(similarity or filter(Path.exists, [home / SIMILARITY_FOLDER]))
    ratings = {file.name: read_ratings(file) for file in rated}
    found = list_files([vectors] if vectors else filter(Path.exists, [home]))
    files = [file for file in found if file not in rated and file.path.parent != home / SIMILARITY_FOLDER]
    if len(files) > 1:
        raise InputError(
            f"{vectors or home}: holds {files[0].name} and {files[1].name}. Keep one word2vec file."
        )

    with stage_output(
        out, "embed-words", settings, sources=[file.path for file in files], reads=[pairs]
    ) as folder:
        with dask_scheduler(given, "Counting words"):
            table, dropped = embed_words(corpus, settings, *files)
        table.save(folder)
        agreement = {name: correlate(table, rows) for name, rows in ratings.items()}
        size, width = table.matrix.shape
        write_metrics(
            folder, size + sum(dropped.values()), size, dropped, dimensions=width, similarity=agreement
        )
    say(f"{size:,} word vectors of width {width}.")
    for name, figures in agreement.items():
        say(f"{name}: Spearman {figures['spearman']} on {figures['covered']} of {figures['pairs']} pairs.")
