"""A small model-written world of books, in English and in Chinese, with dialogs too few to teach anything."""

import csv
import json
import random

from pipeline.commands import init
from pipeline.execution.running import run_stage

ENGLISH = """item_id,title,year,author,genres,publisher,pages,description
1,The Salt Orchard,1962,Imogen Farraday,Fantasy|Romance,Larkspur Press,310,It is a fantasy novel. Dragons.
2,Winter Ledger,1975,Imogen Farraday,Mystery,Larkspur Press,254,It is a mystery novel. A clerk finds a debt.
3,Nine Lanterns,1988,Imogen Farraday,Fantasy|Horror,Quillon,402,
4,Glass Harbour,1994,Tobias Okonkwo,Science fiction,Quillon,288,It is a science fiction novel. Whales fly to Mars.
5,The Quiet Engine,1999,Tobias Okonkwo,Science fiction|Horror,Quillon,199,
6,Paper Admirals,2008,Tobias Okonkwo,Comedy,Larkspur Press,176,
7,Moth Season,1991,Renata Valcourt,Horror,Quillon,233,
8,A Map of Bees,2015,Renata Valcourt,Romance|Comedy,Larkspur Press,341,
9,Copper Psalms,2019,Renata Valcourt,Mystery|Fantasy,Quillon,520,
10,Harrow Lane,1983,Desmond Achterberg,Mystery,Larkspur Press,205,It is a comedy mystery novel.
11,Fever Almanac,2003,Desmond Achterberg,Romance,Quillon,267,
12,Undertow,,,,,,
"""
CHINESE = """item_id,title,year,作者,类型,出版社,简介,原名
1,盐之果园,1962,林晚舟,奇幻|爱情,青禾出版社,一个园丁与巨龙做交易。,盐之果园
2,冬日账簿,1975,林晚舟,悬疑,青禾出版社,,冬日账簿
3,九盏灯笼,1988,林晚舟,奇幻|恐怖,远帆书局,,九盏灯笼
4,玻璃港湾,1994,周砚秋,科幻,远帆书局,鲸鱼带领舰队飞向火星。,玻璃港湾
5,寂静引擎,1999,周砚秋,科幻|恐怖,远帆书局,,寂静引擎
6,纸上海军,2008,周砚秋,喜剧,青禾出版社,,纸上海军
7,飞蛾季节,1991,陈望舒,恐怖,远帆书局,,飞蛾季节
8,蜜蜂地图,2015,陈望舒,爱情|喜剧,青禾出版社,,蜜蜂地图
"""
SHOP = """item_id,title,genres,Price (€),Origin,In stock,Violence
1,The Salt Orchard,Fantasy,12.50,Chile,yes,high
2,Winter Ledger,Mystery,8.00,Norway,no,low
3,Nine Lanterns,Fantasy,9.90,Norway,yes,none
4,Glass Harbour,Mystery,7.20,Ghana,no,no
"""
TURNS = {
    ENGLISH: [
        "Hi",
        "What kind of books do you like?",
        "I loved @{}.",
        "Have you read @{}?",
        "Thanks",
        "You're welcome!",
    ],
    CHINESE: ["你好", "你喜欢什么类型的书？", "我很喜欢@{}。", "我推荐@{}。", "谢谢", "不客气！"],
}
TURNS[SHOP] = TURNS[ENGLISH]
PARAMS = """
train_recommender: {epochs: 1, members: 1, width: 8, refit: false, variant: %s}
train_responder: {epochs: 1, width: 16, feed_forward: 16, layers: 1, learning_rate: 0.02, precision: float32}
"""
STAGES = ("import-dialogs", "import-graph", "link-entities", "build-adjacency", "freeze knowledge")


def build(folder, table):
    """The workspace, with a recommender and a responder."""
    source, rng = folder / "source", random.Random(0)
    source.mkdir()
    (source / "catalogue.csv").write_text(table, "utf-8")
    ids = [row["item_id"] for row in csv.DictReader(table.splitlines())]
    with (source / "dialogs.jsonl").open("w", encoding="utf-8") as file:
        for _ in range(40):
            named = iter(rng.sample(ids, 2))
            texts = [text.format(next(named)) if "{}" in text else text for text in TURNS[table]]
            turns = [
                {"role": ("seeker", "recommender")[at % 2], "text": text} for at, text in enumerate(texts)
            ]
            print(json.dumps({"turns": turns}), file=file)
    workspace = folder / "workspace"
    init.run(workspace, dialogs=[str(source)])
    (workspace / "params.yaml").write_text(PARAMS % "default" + "workers: 1\n", "utf-8")
    for stage in (*STAGES, "train-recommender", "train-responder"):
        run_stage(stage, workspace)
    return workspace
