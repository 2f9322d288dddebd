"""The Chinese function words that all keys share, as regular expressions that both RE2 and `re` accept."""

import re
from collections.abc import Iterable

from corpus.profiles.spec import SLOT, KeySpec

LISTENER = "(?:[你您妳侬恁]们?俩?|阁下|楼主|博主|po主)"
SPEAKER = "(?:[我俺偶咱]|人家|本人|在下|老子|老娘|本宝宝|本姑娘|本宫|劳资|老衲|老夫|小女子|本少爷|伦家)"
ADVERB = (
    "(?:现在|目前|今年|如今|平时|平常|一般|最近|一直|到底|究竟|其实|真的|确实|明明|本来|当然|肯定|绝对|应该|已经|"
    "大概|差不多|好像|原来|居然|竟然|自己|特别|比较|非常|刚满|正好|只有|[也都又还就才刚可最很挺超好真更只])"
)
# Repeats are bounded, since some of these words overlap and `re` would try every way to cut a long run.
ADVERBS = f"{ADVERB}{{0,4}}"
# What may stand between "you" and the question.
HEDGE = f"(?:{ADVERB}|是不是|该不会|不会|不是|难道|确定|一定|真是|本人|这是|闲下来|没事|空闲时|业余|私下|[丫个的不,])"
OPENER = (
    "(?:请问|敢问|问一?下|问你|告诉我|我是?[说问]|说说|说下|话说|对了|所以|那么|然后|但是|不过|原来|难道|"
    "[那哈呵嘿嗯恩哦噢额呃咦诶哎唉喂啊呀哇哟靠])"
)
ADDRESS = (
    "(?:亲爱的|亲|帅哥|美女|小?哥哥|小?姐姐|大[哥姐叔]|兄弟|哥们|妹[子纸]|姑娘|老[铁乡哥]|同学|朋友|宝贝)"
)
PARTICLE = "(?:来着|[了的啊阿呀吖丫呢呐哪啦拉哦噢喔哟呦哈嘛咯喽嘞咧哩捏哇哒滴嗒耶诶哎嘿呵嘻撒额吧呗])"
YES_OR_NO = "(?:[吗么嘛吧伐麼]|对吧|是吧|对不对|是不是|没有?$|不$)"

BREAK = r"[\W_]"  # Punctuation, spaces and emoji.
EMOTICON = re.compile(r"\[[^\[\]]{1,8}\]")

KIN = "[家的]?[哥姐弟妹爷奶叔姨舅姑爹娘]"
OTHER_PERSON = re.compile(
    f"[你您他她它]|别人|有人|爸|妈|[我俺]们?{KIN}|儿子|女儿|孩子|宝宝|老[公婆板师铁]|"
    "朋友|[男女室舍]友|闺蜜|同[学事桌]|对象|媳妇|前任|主人|情人|老大|偶像"
)
NEGATED = re.compile(
    "(?:不(?!过|错|到|好意思)|没(?!错|事|有没有)|非(?!常)|并非|不可能|怎么可能|怎么会|讨厌|离开|[要想先]去)(?:太|怎么|是|在|有|喜欢|爱|算|像|住|叫|[个打看听玩小大]){0,4}$"
)
UNREAL = re.compile(
    "如果|假如|要是|假装|以为|难道|希望|下辈子|宁愿|就算|即使|除非|梦[见到]|以前|曾经|那时|当年|小时候"
)


def any_of(words: Iterable[str]) -> str:
    """A pattern for these very words. Longer ones come first, so that a word beats its own prefix."""
    return either(re.escape(word) for word in sorted(set(words), key=lambda word: (-len(word), word)))


def either(patterns: Iterable[str]) -> str:
    """A pattern for any of the patterns; of none, one that never matches."""
    return "(?:" + ("|".join(patterns) or r"[^\s\S]") + ")"


def listed_values(key: KeySpec) -> list[str]:
    return [*key.values, *(word for words in key.synonyms.values() for word in words)]


def value_pattern(key: KeySpec) -> str:
    return either(filter(None, [key.value_pattern, any_of(listed_values(key))]))


def literal_frame(example: str) -> str:
    """An example with a slot, as a pattern that keeps the slot."""
    return SLOT.join(map(re.escape, example.split(SLOT)))


def blank_emoticons(text: str) -> str:
    """`[doge]` and its like become spaces: they end a clause, hold no value, and offsets stay as they are."""
    return EMOTICON.sub(lambda found: " " * len(found[0]), text) if "[" in text else text
