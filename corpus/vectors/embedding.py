from pathlib import Path

import pyarrow.compute as pc

from corpus.vectors.counting import count_words, sampled_groups
from corpus.vectors.settings import VectorSettings
from corpus.vectors.table import WordVectors
from corpus.vectors.training import train_vectors
from corpus.vectors.word2vec import read_word2vec
from dialoom.core.files import InputFile


def embed_words(
    pairs: Path, settings: VectorSettings, word2vec: InputFile | None = None
) -> tuple[WordVectors, dict[str, int]]:
    """Vectors for the words of a pairs.parquet, and how many words were left out for each reason."""
    counts = count_words(pairs, sampled_groups(pairs, settings.max_pairs))
    if word2vec:
        vectors, in_file = read_word2vec(word2vec, counts, settings.max_words)
        dropped = {"unusable_or_past_max_words": in_file - len(vectors.words)}
    else:
        vectors = train_vectors(pairs, counts, settings)
        frequent = len(counts.filter(pc.greater_equal(counts["count"], settings.min_count)))
        vocabulary = min(frequent, settings.max_words)
        dropped = {
            "rare": len(counts) - frequent,
            "past_max_words": frequent - vocabulary,
            "no_context": vocabulary - len(vectors.words),
        }
    return vectors, {reason: count for reason, count in dropped.items() if count}
