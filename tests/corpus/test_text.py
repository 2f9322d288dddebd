import pyarrow as pa
import pytest
import rjieba
from hypothesis import given
from hypothesis import strategies as st

from corpus.text.filters import is_obscene, obscene
from corpus.text.preparer import TextPreparer
from corpus.text.settings import TextSettings

PREPARER = TextPreparer()

CLEANED = {
    "说得对//@阿明:我也觉得//@小雨:嗯": "说得对",
    "回复@阿明_88:谢谢你": "谢谢你",
    "快来 @小雨-rain 看这个": "快来看这个",
    "看http://t.cn/a1B2c3 这个": "看这个",
    "上www.example.com/a?b=1查": "上查",
    "写信到xiao.yu@example.com吧": "写信到吧",
    "邮箱xiaoyu#example.com哦": "邮箱哦",
    "打138-0000-1111找我": "打找我",
    "打+86 138 0000 1111找我": "打找我",
    "打１３８００００１１１１找我": "打找我",
    "座机(010)55550000转": "座机转",
    "身份证11010119900101123X丢了": "身份证丢了",
    "身份证110101-1990-01-01-1234丢了": "身份证丢了",
    "身份证 110101 1990 0101 123X": "身份证",
    "打138—0000—1111或138–0000–1111或138/0000/1111": "打或或",
    "座机010—5555 0000转": "座机转",
    "电话是：5555 0000哦": "电话是:哦",
    "微信 rain_drop哦": "哦",
    "加我微信raindrop吧": "加我吧",
    "抖音号：raindrop哦": "哦",
    "邮箱小雨@example.com哦": "邮箱小雨哦",
    "加我QQ:1234567吧": "加我吧",
    "我的微信号是rain_2020哦": "我的哦",
    "uid=5550001234是他": "是他",
    "{face:14}你好{br}呀{r+}": "你好呀",
    "轉發微博": "",
    "妳喜歡這裡嗎？ＯＫ！": "你喜欢这里吗?OK!",
    "你&amp;我&gt;他&#128512;<br/>": "你&我>他😀",
    "哈哈哈哈哈哈[doge][doge]!!!!!": "哈哈哈[doge]!!!",
    "零\u200b宽\n换行\ud83d": "零宽换行",
    "I  love you 啊": "I love you啊",
    "房号5<br>3个人{br}": "房号5 3个人",
    "我 今 年 1 9 岁": "我今年19岁",
    "打①③⑧⓪⓪⓪⓪①①①①吧": "打吧",
    "打+44 20 7946 0958吧": "打吧",
    "查 https://example.org/find?q=火车&page=2;x=1 就有": "查就有",
    "在 https://example.org/wiki/长城 里": "在里",
    "在https://example.org/a/Up_(film),b.html里": "在里",
    "点http://example.org/ab,3点见": "点,3点见",
    "点https//example.org/ab或example.xyz/cd看": "点或看",
    "好看 转发微博": "好看",
    "頭髮乾了,他穿著大衣等著": "头发干了,他穿着大衣等着",
    "乾杯,別找藉口,我瞭解,請回覆": "干杯,别找借口,我了解,请回复",
    "這本名著效果顯著,扭轉乾坤": "这本名著效果显著,扭转乾坤",
    "睡 不 著": "睡不着",
}
UNTOUCHED = [
    "我19岁,体重52.5公斤",
    "生日是19990101",
    "2012-2013赛季奖金100000000元",
    "乾隆笑了23333333333333333",
    "我用QQ和微信",
    "1990—2010年2013/12/25",
    "2019—2020—2021—2022年",
    "手机1000—2000元,工资8000-100000元",
    "晕@_@",
    "回复慢了:抱歉",
    "我从不转发微博,把网页链接发我",
    "分享图片给我(来自北京)",
    "到了记得@我一下",
    "如果a<b且c>d",
    "尺码选4 5都行,1. 5个人,10 -5",
    "①10元②20元,10⁴",
    "房号八八八八",
    "微信20000步",
    "张乾说效果显著,一片狼藉,这是鲁迅著",
]


@pytest.mark.parametrize(
    ("raw", "clean"), [*CLEANED.items(), *zip(UNTOUCHED, UNTOUCHED, strict=True)], ids=ascii
)
def test_cleaning(raw, clean):
    assert PREPARER.clean([raw]) == [clean]


def test_a_large_batch_is_cleaned_as_single_texts_are():
    assert PREPARER.clean([*CLEANED, *UNTOUCHED] * 40) == [*CLEANED.values(), *UNTOUCHED] * 40


@pytest.mark.parametrize(
    "raw",
    [
        "我今年19岁，用iPhone6[doge]……",
        "回复@阿明88:好啊//@小雨:去吗",
        "看这个http://t.cn/a1B2c3。好玩",
        "电话13800001111，邮箱rain.yu@example.com，别丢了",
        "你&gt;我{face:3}",
    ],
)
def test_presegmented_text_gives_the_same_result(raw):
    by_word, by_character = " ".join(rjieba.cut(raw)), " ".join(raw)
    assert PREPARER.clean([by_word, by_character]) == PREPARER.clean([raw]) * 2


def test_settings_are_saved_and_followed(tmp_path):
    TextPreparer(TextSettings(simplify=False, remove_personal_details=False)).save(tmp_path)
    assert TextPreparer.load(tmp_path).clean(["@阿明，這是13800001111"]) == ["@阿明,這是13800001111"]


@pytest.mark.parametrize("segmenter", ["rjieba", "jieba"])
def test_emoticons_stay_whole(segmenter):
    tokens = TextPreparer(TextSettings(segmenter=segmenter)).segment(
        ["我喜欢[doge]钢琴[笑cry]", "", "so good😀"]
    )
    assert tokens == [["我", "喜欢", "[doge]", "钢琴", "[笑cry]"], [], ["so", " ", "good", "😀"]]


noise = st.lists(
    st.sampled_from(
        ["😀", "👍🏽", "&amp;", "&#x1F600;", " ", "\n", "，", "@泉州人 ", "[doge]", "們", "\u200d", "{br}"]
    )
).map("".join)


@given(noise, st.sampled_from(["泉州", "泉 州", "廣州", "１９", "&#27849;&#24030;"]), noise)
def test_spans_point_into_the_text_as_given(before, value, after):
    prepared = PREPARER.prepare(before + "住" + value + after)
    start = prepared.text.index("住") + 1
    assert prepared.original_span(start, start + 2) == (len(before) + 1, len(before) + 1 + len(value))


@given(st.lists(st.text() | st.text("@/:. 好a1[]&;#\n<>") | st.sampled_from(list(CLEANED)), max_size=6))
def test_texts_in_a_batch_do_not_affect_each_other(texts):
    alone = [PREPARER.prepare(text) for text in texts]
    assert PREPARER.clean(texts) == [one.text for one in alone] == ["".join(one.tokens) for one in alone]
    assert PREPARER.segment(PREPARER.clean(texts)) == [one.tokens for one in alone]


def test_obscenity_is_told_from_its_look_alikes():
    rude = ["你个傻逼", "操!", "卧槽好饿", "真TMD烦", "what the Fuck", "去你妈的", "看色情片", "bullshit"]
    innocent = [
        "去操场做体操", "别操心", "8月1日,晴", "中、日、韩", "我的个性爱好", "路口交警", "我是处女座",
        "他妈妈的菜", "USB坏了", "摆脱光环", "Scunthorpe shitake", "2B铅笔",
        "别逼我", "不能麻痹大意", "给你做爱吃的", "汽车震动很大", "复杂种类", "牛奶头一次喝", "国内射箭冠军",
        "突破处理瓶颈",
    ]  # fmt: skip
    texts = pa.array(rude + innocent)
    assert texts.filter(obscene(texts)).to_pylist() == rude
    assert list(filter(is_obscene, rude + innocent)) == rude
    assert is_obscene("去 你 媽 的")
