"""Times gensim in an environment of its own, which uv makes, because it has no build for Python 3.14."""

import json
import os
import subprocess
import sys
import time

_PYTHON = [
    "uv",
    "run",
    "--quiet",
    "--no-project",
    "--python",
    ">=3.11,<3.14",
    "--with",
    "gensim",
    "python",
    "-P",
]


def gensim_seconds(job: str, **inputs: object) -> float:
    """The wall time of one job below, without that of starting up and reading its inputs."""
    command = [*_PYTHON, __file__, job]
    return float(
        subprocess.run(
            command, input=json.dumps(inputs), stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    )


def skip_gram(sentences: list[list[str]]) -> float:
    from gensim.models import Word2Vec

    start = time.perf_counter()
    Word2Vec(sentences, sg=1, min_count=2, workers=os.cpu_count())
    return time.perf_counter() - start


def similarity_loop(
    words: list[str], matrix: list[list[float]], triples: list[tuple[str, list[str]]]
) -> float:
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(len(matrix[0]))
    vectors.add_vectors(words, matrix)
    start = time.perf_counter()
    for value, tokens in triples:
        similarities = [vectors.similarity(token, value) for token in tokens]
        similarities.index(max(similarities))
    return time.perf_counter() - start


if __name__ == "__main__":
    print(globals()[sys.argv[1]](**json.load(sys.stdin)))
