# Chinese cue words and replies, for any domain. Model-written; english.yaml explains the keys.
code: zh

# Phrases are matched character by character, so words such as 特别 and 不错 are listed to keep 别 and 不 from matching.
cues:
  noun: 片, 片子, 片儿, 电影, 影片, 电视剧, 小说, 书, 书籍, 作品, 歌, 歌曲, 专辑, 游戏, 菜
  class_noun: 类, 题材, 风格
  article: 的, 一部, 一本, 一个, 一些, 几部, 几本, 部, 本, 个, 点, 点儿, 些, 一点, 一点的, 好看的
  possessive: 我的, 我们的
  filler: >-
    特别, 别的, 其他, 是不是, 要不, 要不然, 不如, 不过是, 差不多, 不管, 不知道, 了, 吧, 啊, 呀, 呢, 吗, 嘛, 哦, 嗯, 啦, 很, 太, 挺, 比较, 真, 真的,
    就, 都, 还, 也, 再, 看, 看看, 读, 听, 你, 请, 请问, 今天, 今晚, 其实, 一下, 知道, 记得, 告诉我, 来着, 到底, 里, 里面, 在, 出来, 我可, 我就, 上世纪,
    上映, 出版, 发行
  something: 什么样的
  me: 我, 我们, 咱们
  it: 它, 这部, 那部, 这本, 那本, 这个, 那个, 这片, 该片, 此片, 这, 那, 这样, 那样, 这种, 那种, 这些, 那些
  them: 这些, 那些, 这几部, 这两部, 都看过
  person: 他, 她, 他们
  wh: 谁, 什么, 啥, 哪, 哪些, 哪个, 哪位, 哪里, 多少, 怎么, 怎么样, 为什么, 几
  who: 谁, 哪位, 有谁, 哪些人
  be: 是
  and: 和, 跟, 与, 以及, 又
  or: 或, 或者, 或是
  but: 但, 但是, 不过, 可是, 因为, 只要
  also: 也, 还要, 而且, 另外, 同时, 也行, 也可以, 也好, 也不错
  instead: 换成, 改成, 改看, 改主意, 算了
  several: 几部, 几本, 几个, 三个, 三部, 两部, 有哪些
  switch: 换成, 改成, 改看, 还是, 只要, 只看, 要不, 不如
  want: 想, 想看, 想要, 要, 要看, 想读, 想听, 找, 推荐, 来, 来点, 来一部, 给我, 有没有, 有什么, 有啥, 有哪些, 介绍几部, 求, 必须, 最好
  like: 喜欢, 爱看, 最爱, 超爱, 很爱, 偏爱, 欣赏, 感兴趣
  then_like: 不错, 很棒, 很好, 很好看, 真好, 迷, 粉丝, 是我的最爱, 我很喜欢, 我喜欢
  remark: 是一部, 是个, 是一位, 是一名, 这是, 觉得, 他是, 她是
  seen: 看过, 看了, 读过, 读了, 听过, 玩过, 看完
  similar: 类似, 像, 差不多的, 相似, 一样的, 这样的, 那样的, 这种, 那种
  alike: 类似, 相似, 差不多的, 同类
  same: 同一个, 同一位, 同个, 同样, 这个导演, 这位导演, 这个作者
  any: 不限, 随便, 任何, 什么都
  "no": 不了, 不对, 不不
  not: >-
    不, 不要, 别, 不想, 不是, 不看, 没, 没有, 除了, 讨厌, 排除, 去掉, 避开, 受不了, 看腻了, 不含, 不带, 非, 拒绝, 害怕, 不敢
  then_out: >-
    不要, 就不要, 不看, 不想, 不喜欢, 我不喜欢, 我不看, 我不要, 我不想, 我不爱, 不行, 就算了, 就免了, 除外, 以外, 之外, 看腻了, 我看腻了,
    不感兴趣, 没兴趣, 我没兴趣, 我受不了, 别推荐, 就别
  allow: 不介意, 可以接受, 能接受, 不排斥
  then_allow: 也行, 也可以, 也好, 也不错, 可以, 没问题, 都行, 都可以, 也能接受, 也没关系
  forget: 不一定, 不用, 不必, 不限, 取消, 不需要
  then_forget: 无所谓, 不重要, 不限
  thank: 谢, 辛苦
  start_over: 重新来, 重新开始, 从头来, 重来
  suggested: 推荐的, 推荐过的, 提到的
  derived: 续集, 续作, 前传, 翻拍
  limit: 小时, 短一点, 长一点
  with: 有, 带
  about: 讲, 讲的, 讲述
  topic: 关于, 有关
  old: 老, 老一点, 老点, 更老, 早一点, 早点, 更早, 早期, 旧一点, 老一些, 早一些
  new: 新, 新一点, 新点, 更新, 最新, 近期, 近几年, 近年, 新一些, 晚一点, 不要太老, 别太老
  dating: 不要太老, 别太老, 老一点, 老点, 更老, 早一点, 更早, 旧一点, 老一些, 早一些, 新一点, 新点, 更新, 最新, 近几年, 新一些
  comparing: 老一点, 老点, 更老, 早一点, 更早, 旧一点, 老一些, 早一些, 新一点, 新点, 更新, 新一些, 晚一点
  before: 早于
  after: 晚于
  then_before: 以前, 之前, 前
  then_after: 以后, 之后, 后
  then_since: 以来, 至今, 及以后, 起
  then_early: 初, 初期
  then_late: 末, 末期, 后期
  to: 到, 至

ordinals:
  1: 第一部, 第一个, 第一本, 前者, 前一部
  2: 第二部, 第二个, 第二本
  3: 第三部, 第三个, 第三本
  -1: 最后一部, 最后一个, 最后一本, 最后那部, 后者, 后一部

year_patterns:
  year: (?<![\d@$.:])(?P<n>1[5-9]\d\d|20\d\d)(?![\d万亿元])年?
  decade: (?<![\d@])(?P<n>(?:19|20)?\d0|[三四五六七八九][十零〇])\s?年代
  latest: '(?:最近|近|过去)(?P<n>\d\d?|两|三|五|十|二十)年'
numbers:
  {三十: 30, 四十: 40, 五十: 50, 六十: 60, 七十: 70, 八十: 80, 九十: 90, 三零: 30, 四零: 40, 五零: 50, 六零: 60, 七零: 70, 八零: 80,
   九零: 90, 三〇: 30, 四〇: 40, 五〇: 50, 六〇: 60, 七〇: 70, 八〇: 80, 九〇: 90, 两: 2, 三: 3, 五: 5, 十: 10, 二十: 20}

roles:
  director:
    relations: 导演, directors
    words: 导演, 执导, 导的, 导过, 拍的, 谁拍, 谁导, 这个导演, 这位导演
    stated_by: 执导, 导演
    phrase: "{value}导演"
    sentence: "{item}的导演是{values}。"
  author:
    relations: 作者, 编剧, authors, writer
    words: 作者, 编剧, 写的, 写过, 谁写, 剧本, 这个作者
    stated_by: 编剧
    phrase: "{relation}是{value}"
    sentence: "{item}的{relation}是{values}。"
  artist:
    relations: 歌手, 演唱, 歌曲原唱, performer
    words: 歌手, 演唱, 唱的, 谁唱, 原唱
    phrase: "{value}演唱"
    sentence: "{item}由{values}演唱。"
  cast:
    relations: 主演, 演员, starring
    words: 主演, 演员, 演的, 演过, 出演, 参演, 谁演, 主角, 阵容, 有谁, 有
    stated_by: 主演
    phrase: "{value}主演"
    sentence: "{item}的主演有{values}。"
  genre:
    relations: 类型, 类别, 分类, 体裁, 风格, 流派, genres
    words: 类型, 类别, 什么题材, 什么片, 哪类, 哪一类, 哪种, 什么风格
    phrase: "{value}类"
    sentence: "{item}的类型是{values}。"
  country:
    relations: 制片地区, 国家, 地区, 产地
    words: 国家, 哪国, 地区, 哪里的
    phrase: "来自{value}"
  length:
    relations: 片长, 时长, 页数, runtime
    words: 片长, 时长, 多长, 多久, 多少分钟, 多少页
  awards:
    relations: 主要奖项, 奖项, 获奖
    words: 奖, 奖项, 获奖, 得奖
  year:
    relations: 上映时间, 上映日期, 出版时间, 发行时间, 年份, years
    words: 哪年, 哪一年, 什么时候, 啥时候, 何时, 几几年, 年份, 年代, 上映时间, 上映日期, 出版时间, 什么时间
    sentence: "{item}是{values}年的作品。"
endings: 者, 人
present: 是, 有, 1, 低, 中, 高
absent: 否, 无, 没有, 0

aspects:
  tone: {words: "血腥, 暴力, 悲伤, 伤感, 感人, 催泪, 压抑, 沉重, 轻松, 适合", nearest: genre}
  plot: {words: "结局, 结尾, 反转", nearest: description}
  reception: {words: "好看, 口碑, 评价, 值得", stated_by: "好评, 口碑", nearest: genre}

synonyms:
  - 儿童, 给孩子, 给小孩, 亲子
  - 喜剧, 搞笑, 好笑, 幽默, 轻松一点, 轻松点, 开心一点
  - 恐怖, 吓人
  - 爱情, 浪漫, 恋爱, 言情, 约会
  - 动画, 卡通, 动漫
  - 动作, 武打
  - 悬疑, 推理, 烧脑
  - 奇幻, 魔幻
  - 战争, 打仗

definition: '^[^。]{0,120}?(?:是一[部本]|[导演品作]的(?:一[部本])?)(?P<kind>[^，。、《》由的]{1,12}?)(?:NOUN)[，。]'
sentence_end: (?<=[。！？])

replies:
  comma: [、]
  pause: [，]
  and: [和]
  or: [或]
  others: [其他]
  title: ["《{title}》"]
  phrase: ["{relation}是{value}"]
  sentence: ["{item}的{relation}：{values}。"]
  topic: ["简介里提到“{value}”"]
  year: ["{first}年"]
  years: ["{first}年到{last}年"]
  since: ["{first}年及以后"]
  until: ["{last}年及以前"]
  refused: ["不是{want}"]
  without: ["没有{value}"]
  no_topic: ["资料里没有提到“{value}”"]
  reputed: ["有人把它当作{want}来推荐，但资料里没有这样标"]
  offer: ["{item}怎么样？", "可以试试{item}。", "我推荐{item}。"]
  fits: ["它符合你说的：{wants}。"]
  all_fit: ["它们都符合你说的：{wants}。"]
  likeness: ["它和{liked}的共同点：{facts}。"]
  loosened: ["没有找到完全符合的新作品，所以我放宽了这一条：{wants}。"]
  nothing_left: [没有别的符合条件的了。]
  ask: [你想找什么样的？可以说一个类型、一个人，或者一部你喜欢的作品。]
  ask_again: [我可以推荐作品，也可以介绍某一部的情况。你需要哪一样？, 你想要推荐，还是想了解某一部作品？]
  decline: [这个我帮不上忙。我可以推荐作品，或者介绍某一部。, 这个我帮不上忙，我只了解目录里的作品。需要推荐吗？]
  unread_wish: [我没法按这个条件查找，只能猜一个。]
  unsure: [这一点我不知道确切的答案。]
  welcome: [不客气！, 很高兴能帮上忙！]
  enjoy: [希望你喜欢！]
  goodbye: [再见！, 好的，再见！]
  why: ["选{item}是有原因的。"]
  no_reason: ["我不知道{item}和你说的有什么具体联系，只是参考了人们在类似对话里的推荐。"]
  description: ["关于{item}，资料是这样说的：{text}"]
  no_description: ["我没有{item}的简介。"]
  known: ["我知道的是：{facts}。"]
  confirmed: ["是的，资料里{item}正是这样：{fact}。"]
  not_listed: [我的资料里没有这样写。]
  unconfirmed: ["我不知道{item}是不是这样。"]
  unknown_fact: ["关于{item}，这一点我不知道。"]
  unknown_title: ["我的目录里没有《{value}》。"]
  unknown_item: [我不知道，我的目录里找不到它。]
  which_item: [你说的是哪一部？, 请告诉我是哪一部作品。]
  no_experience: [我是一个程序，没有亲身经历，也没有自己的喜好。我可以介绍作品，或者给你推荐。]

harmless:
  any: 好的, 好, 嗯, 那, 那么, 哦, 吧, 呢, 啊, 呀, 你好, 您好
  offer: 推荐xitem, 我推荐xitem, 推荐你看xitem, 你看过xitem吗, 看过xitem吗, xitem怎么样, 试试xitem, 可以看看xitem, xitem看过吗
  ask: 你喜欢什么类型的, 你想看什么, 你喜欢什么, 你想找什么, 什么样的
  welcome: 不客气, 不用谢, 别客气
  enjoy: 希望你喜欢
  goodbye: 再见, 拜拜
