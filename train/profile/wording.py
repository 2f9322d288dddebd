"""Checks and tidies the surface of a decoded reply."""

import re

# A character four times, or a longer stretch again straight away. "哈哈哈" and "谢谢" are words, not loops.
LOOP = re.compile(r"(.)\1{3}|(\w{2,})\W*\2")
PHRASE_LENGTH = 3
LOOSE_PUNCTUATION = re.compile(r"^[,。?!、:~]|[,、:]$|[,、。?!~.]{2}|[,、][啊呀啦哦吧呢的了]$")
BRACKETS = ("[]", "()", "《》", "“”", "【】", "「」")
FULL_WIDTH = str.maketrans(",?!:;", "，？！：；")


def is_well_formed(reply: str) -> bool:
    """It has a word, no loop or repeated phrase, and no stray punctuation."""
    phrases = [reply[start : start + PHRASE_LENGTH] for start in range(len(reply) - PHRASE_LENGTH + 1)]
    return (
        bool(re.search(r"[^\W\d]", reply))
        and not LOOP.search(reply)
        and len(set(phrases)) == len(phrases)
        and not LOOSE_PUNCTUATION.search(reply)
        and all(reply.count(left) == reply.count(right) for left, right in map(tuple, BRACKETS))
    )


def echoes(reply: str, post: str) -> bool:
    """Whether the reply only repeats a part of the post."""
    return re.sub(r"\W", "", reply) in re.sub(r"\W", "", post)


def written_out(text: str) -> str:
    """Cleaning folded Chinese punctuation to ASCII. A reader expects it back."""
    return text.translate(FULL_WIDTH)
