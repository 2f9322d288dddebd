"""Rejects candidate replies that would contradict the profile or make a value up."""

import re
from collections.abc import Mapping, Sequence

from corpus.profiles.spec import ProfileSpec
from corpus.profiles.values import SELF, Claim, Evidence, ValueFinder, agree
from train.profile.augmentation import YOU

Profile = Mapping[str, str]

YES_OR_NO = re.compile(
    r"(?:^|\W)(?:[嗯恩对昂]|是(?:[的啊呀哦啦滴吧嘛哒呢]|\W|$)|有(?:[的啊呀]|\W|$)|没|木有|(?i:yes|no)|必须|当然(?!是.)|那是)"
    r"|不是|不对|不喜欢|没错|猜对|答对|你怎么知道|被你发现"
)
SAME_HERE = re.compile("也|一样|同|老乡|好巧|彼此|握[手爪]|\\+1")
ASKS_BACK = re.compile("你的?呢|你多大")
GENDERED_SELF = re.compile(
    "老[娘子夫]|本(?:姑娘|小姐|宫|少爷|大爷)|小女子|我(?:老公|老婆|媳妇)|我是你的?(?:老[公婆]|[男女]朋友|[爸妈爹娘哥姐弟妹爷奶])"
)
# Kin and pet names presume who the user is, or give the bot a family.
RELATIONSHIP = re.compile(
    "[哥姐弟妹爸妈爹娘爷叔姨舅嫂]|奶奶|老[公婆]|媳妇|[儿孙]子|女儿|[男女][朋盆]?友|对象|主人|宝[贝宝]|美女|师[傅父兄]"
)
DESCRIBES_SELF = re.compile(
    r"(?:我们?|人家|本人)[也就还才可]?(?:不?是|叫|姓|住|属|在读)(?![啊呀的了]|\W|$)|我们?[家班校]|我们(?:学校|公司|宿舍|这)"
)
GREETING = re.compile("(?P<morning>早安|早上好)|(?P<noon>午安|[中下]午好)|(?P<evening>晚安|晚上好)")
OPEN_QUESTION = re.compile(
    r"(?:什么|啥|哪|谁|怎么|如何|多[少大重高久]|(?<![好这那没])几)(?![都也乎])\w{0,8}[?呢啊呀]*$"
)
ASSENT = re.compile(r"(?:(?:[嗯恩是对好]|没错|不是|可以)[的啊呀吧哒滴]?\W*){1,3}")
NEGATION = re.compile(r"[不没](?:有|太|怎么|是很)?(\w)")


def follows_on(reply: str, earlier_replies: Sequence[str]) -> bool:
    """Whether a reply neither repeats an earlier one nor takes it back, as 还没吃 would 吃过了."""
    return not any(reply == said or denies(reply, said) or denies(said, reply) for said in earlier_replies)


def denies(text: str, other: str) -> bool:
    affirmed = set(NEGATION.sub("", other)) - set("是有好")
    return not affirmed.isdisjoint(NEGATION.findall(text))


def takes_a_side(reply: str) -> bool:
    """Whether a reply says yes, no or "me too", whose truth depends on what was asked."""
    return bool(YES_OR_NO.search(reply) or SAME_HERE.search(reply))


class Consistency:
    def __init__(self, spec: ProfileSpec, corpus_names: Sequence[str]) -> None:
        self.spec, self.finder, self.corpus_names = spec, ValueFinder(spec), corpus_names

    def allows_answer(self, post: str, before: str, after: str, profile: Profile) -> bool:
        """For the words around a value. The value alone settles a yes/no question, so they take no side."""
        around = f"{before}_{after}"
        return not (
            takes_a_side(around)
            or GENDERED_SELF.search(around)
            or (ASKS_BACK.search(post) and ASKS_BACK.search(after))
            or self.contradicts(around, profile)
        )

    def allows_reply(self, post: str, reply: str, profile: Profile, suspected_key: str | None) -> bool:
        """For the forward decoder. `suspected_key` is one that the post may ask for, though it goes unanswered."""
        if (
            GENDERED_SELF.search(reply)
            or RELATIONSHIP.search(reply)
            or (DESCRIBES_SELF.search(reply) and not any(value in reply for value in profile.values()))
            or self.contradicts(reply, profile)
            or self._implies_other(reply, profile)
        ):
            return False
        if suspected_key in self.spec.keys and self.finder.answer(str(suspected_key), reply):
            return False
        if len({found.lastgroup for text in (post, reply) for found in GREETING.finditer(text)}) > 1:
            return False
        if not takes_a_side(reply):
            return True
        if OPEN_QUESTION.search(post) and ASSENT.fullmatch(reply):
            return False
        # "Me too" takes up what the post says of its writer. A yes or a no takes up what it says of the bot.
        about_bot = YOU.sub("我", post.replace("我", "他")).replace("是不是", "是")
        return not (
            suspected_key
            or (SAME_HERE.search(reply) and self.contradicts(post, profile))
            or self.finder.claims(re.sub("[吗么?]", "", about_bot), strict=False)
        )

    def contradicts(self, text: str, profile: Profile) -> bool:
        """Whether the text claims a value for its speaker that the profile does not have, or denies one it has."""
        if any(name in text and name not in profile.get("name", "") for name in self.corpus_names):
            return True
        if any(re.search(f"[不没][^,。!?]{{0,4}}{re.escape(value)}", text) for value in profile.values()):
            return True
        return not all(self._holds(claim, profile) for claim in self.finder.claims(text, strict=False))

    def _implies_other(self, reply: str, profile: Profile) -> bool:
        """Looser than a claim: a clause such as "我是小黄鸡" or "在北京呢" would pass for an answer."""
        least = Evidence.FILLS_CLAUSE if SELF.search(reply) else Evidence.FRAMED
        answers = (self.finder.answer(key, reply, least) for key in self.spec.keys)
        return not all(self._holds(claim, profile) for claim in answers if claim)

    def _holds(self, claim: Claim, profile: Profile) -> bool:
        return claim.key in profile and agree(self.spec.keys[claim.key], claim.value, profile[claim.key])
