"""Cuts cleaned text into words. Joining a text's tokens gives the text back."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from corpus.text.sheet import BREAK, code_points

EMOTICON = re.compile(r"\[\w{1,10}\]")
_TEXTS_PER_CALL = 2000


def segment_texts(texts: Sequence[str], segmenter: str) -> pa.ListArray:
    """The tokens of each text. The texts hold no line break."""
    batches = [
        _segment(texts[start : start + _TEXTS_PER_CALL], _cutter(segmenter))
        for start in range(0, len(texts), _TEXTS_PER_CALL)
    ]
    return pa.chunked_array(batches, pa.list_(pa.string())).combine_chunks()


def _segment(texts: Sequence[str], cut: Callable[[str], list[str]]) -> pa.ListArray:
    """One call of the segmenter for all texts; the tokens are then offsets into the texts' own bytes."""
    joined = "\n".join(texts) + "\n"
    words = cut(joined)
    starts_token = np.zeros(len(joined) + 1, bool)
    starts_token[0] = True
    starts_token[np.fromiter(map(len, words), np.int32, len(words)).cumsum()] = True
    for emoticon in EMOTICON.finditer(joined):
        start, end = emoticon.span()
        starts_token[start + 1 : end] = False
        starts_token[start] = starts_token[end] = True

    in_text = code_points(joined) != BREAK
    starts_token = starts_token[:-1] & in_text
    tokens_before = starts_token.cumsum(dtype=np.int32)[~in_text]

    data = "".join(texts).encode()
    character_starts = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80)
    offsets = np.append(character_starts[starts_token[in_text]], len(data)).astype(np.int32)
    tokens = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
    list_offsets = pa.py_buffer(np.pad(tokens_before, (1, 0)))
    return pa.Array.from_buffers(pa.list_(pa.string()), len(texts), [None, list_offsets], children=[tokens])


@cache
def _cutter(segmenter: str) -> Callable[[str], list[str]]:
    if segmenter == "rjieba":
        import rjieba

        return rjieba.cut
    with warnings.catch_warnings(action="ignore"):
        import jieba

    # Loaded by hand, because jieba's own way keeps a cache file that all users of the machine share.
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer.lcut
