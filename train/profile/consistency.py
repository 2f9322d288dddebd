"""Rejects candidate replies that would contradict the profile or make a value up."""

import re
from collections.abc import Mapping, Sequence

from corpus.profiles.spec import ProfileSpec
from corpus.profiles.values import Evidence, ValueFinder, agree

Profile = Mapping[str, str]

YES_OR_NO = re.compile(
    r"(?:^|\W)(?:[嗯恩对昂]|是(?:[的啊呀哦啦滴吧嘛哒呢]|\W|$)|有(?:[的啊呀]|\W|$)|没|木有|(?i:yes|no)|必须|当然(?!是.)|那是)"
    r"|不是|不对|不喜欢|没错|猜对|答对|你怎么知道|被你发现"
)
SAME_HERE = re.compile("也|一样|同|老乡|好巧|彼此|握[手爪]|\\+1")
ASKS_BACK = re.compile("你的?呢|你多大")
LISTENER = re.compile("[你您]")


def takes_a_side(reply: str) -> bool:
    """Whether a reply says yes, no or "me too", whose truth depends on what was asked."""
    return bool(YES_OR_NO.search(reply) or SAME_HERE.search(reply))


class Guard:
    def __init__(self, spec: ProfileSpec, corpus_names: Sequence[str]) -> None:
        self.spec, self.finder, self.corpus_names = spec, ValueFinder(spec), corpus_names

    def allows_answer(self, post: str, before: str, after: str, profile: Profile) -> bool:
        """For the words around a value. The value alone settles a yes/no question, so they take no side."""
        around = f"{before}_{after}"
        return not (
            takes_a_side(around)
            or (ASKS_BACK.search(post) and ASKS_BACK.search(after))
            or self.contradicts(around, profile)
        )

    def allows_reply(self, post: str, reply: str, profile: Profile, suspected_key: str | None) -> bool:
        """For the forward decoder. `suspected_key` is one that the post may ask for, though it goes unanswered."""
        if self.contradicts(reply, profile) or (SAME_HERE.search(reply) and self.contradicts(post, profile)):
            return False
        if suspected_key and (self._gives_value(suspected_key, reply) or takes_a_side(reply)):
            return False
        # "你是北京人" is a claim about the bot, which a yes or a no would take up.
        about_bot = LISTENER.sub("我", post.replace("我", "他")).replace("是不是", "是").rstrip("吗么吧?")
        return not (takes_a_side(reply) and self.finder.claims(about_bot, strict=False))

    def contradicts(self, text: str, profile: Profile) -> bool:
        """Whether the text claims a value for its speaker that the profile does not have, or denies one it has."""
        if any(name in text and name not in profile.get("name", "") for name in self.corpus_names):
            return True
        if any(re.search(f"[不没][^,。!?]{{0,4}}{re.escape(value)}", text) for value in profile.values()):
            return True
        return any(
            claim.key not in profile or not agree(self.spec.keys[claim.key], claim.value, profile[claim.key])
            for claim in self.finder.claims(text, strict=False)
        )

    def _gives_value(self, key: str, reply: str) -> bool:
        return self.finder.answer(key, reply, Evidence.MENTIONED) is not None
