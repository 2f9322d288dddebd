"""Finds cleaned texts that a chatbot should not learn from."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.text import obscenity

# Slots that a bot failed to fill, words that a filter has masked, and texts that a spreadsheet took for formulas.
_UNFILLED = (
    r"\{\{?[a-z_][a-z0-9_:.+-]*\}|\[(?:cq)?name\]|\[cq:|\$\(content|<unk>|\*\*\*|%s(?:$|[^a-z])"
    r"|^#(?:name\?|n/a|(?:value|ref|num|div/0)!)$"
)
# What service bots and the site itself say in place of an answer.
_SERVICE_MESSAGE = (
    r"(?:无法|不能|没能?)(?:理解|识别|明白)您|为您找到|获取帮助|请(?:发送|输入|回复)[:\"“]?[a-z0-9]|^\[自动回复\]"
    r"|此微博(?:已被|不适宜)|微博已被[^,。]{0,6}删除|^系统(?:繁忙|错误|维护)|(?:查询|指令|命令)格式|功能(?:已|暂)"
)


def obscene(texts: pa.Array) -> np.ndarray:
    return obscenity.obscene(texts)


def holding_any(texts: pa.Array, words: Sequence[str]) -> np.ndarray:
    literals = (re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", word) for word in words)
    return _matching(texts, "|".join(literals)) if words else np.zeros(len(texts), bool)


def unfilled_template(texts: pa.Array) -> np.ndarray:
    return _matching(texts, _UNFILLED)


def service_message(texts: pa.Array) -> np.ndarray:
    return _matching(texts, _SERVICE_MESSAGE)


def wordless(texts: pa.Array) -> np.ndarray:
    """Nothing but punctuation, such as `=。=`. An emoji says something, and counts as a word."""
    return ~_matching(texts, r"[0-9a-z\x{3400}-\x{9fff}\x{2600}-\x{27bf}\x{1f300}-\x{1faff}]")


def chinese(texts: pa.Array) -> np.ndarray:
    return _matching(texts, r"[\x{3400}-\x{9fff}]")


def _matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern, ignore_case=True).to_numpy(zero_copy_only=False)
