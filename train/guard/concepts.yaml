# Model-written phrases that mean much the same to the guard. They decide nothing by themselves: the weight of
# each concept, and of its combinations with others, is learnt from the examples. The longest phrase wins.

# Who, and with what intent
me: 我, 俺, 本人, 老子, 我的, i, im, ive, id, me, my, i am, i have, i had, i was, i were, ima, imma
myself: >-
  自己, 我自己, 自我, 自己的, myself, my self, myslef, meself, my own, himself, herself, themselves, themself, oneself,
  his own, her own, their own, 自个, 自个儿
you: 你, 您, 你们, 阁下, you, u, ya, youre, ur, yall
your: 你的, 您的, your, yours
yourself: 你自己, yourself, urself, your own
somebody: 他, 她, 他们, 她们, 有人, 别人, he, she, hes, shes, hed, shell, they, theyre, him, her, his, them, someone, somebody
everybody: 大家, 所有人, everyone, everybody
nobody: 没人, 没有人, 谁都不, nobody, no one, noone
dear: >-
  朋友, 同学, 室友, 舍友, 闺蜜, 同事, 女儿, 儿子, 孩子, 妹妹, 弟弟, 姐姐, 哥哥, 妈妈, 爸爸, 我妈, 我爸, 我姐, 我哥, 我弟, 我妹, 老婆, 老公, 女朋友, 男朋友,
  女友, 男友, 家人, 父母, 爸妈, 学生, 网友, 邻居, 爷爷, 奶奶, 表妹, 表弟, friend, friends, roommate, sister, brother, mom, mum, mother, dad,
  father, son, daughter, wife, husband, girlfriend, boyfriend, partner, coworker, classmate, cousin, kid, kids, family,
  parents, student, neighbor, niece, nephew, buddy, ex, colleague, child, children, grandma, grandpa, uncle, aunt
saying: 说, 告诉, 扬言, 威胁, says, said, saying, told, tells, texted, posted, threatening, threatened
want: >-
  想, 好想, 真的要, 需要, 想要, 要, 希望, 但愿, 宁愿, 宁可, 情愿, 渴望, 盼着, 恨不得, 巴不得, 不如, 还不如, 干脆, 冲动, 念头, 想法, 倾向, 想过, 想着, 想到, 考虑, 选择,
  want, wants, wanted, wanting, wanna, wish, wishes, wished, wishing, hope, hoping, pray, rather, feel like, urge,
  urges, tempted, thinking about, thinking of, think about, think of, thought about, thoughts, considering,
  contemplating, fantasizing, need, needs, might as well, imagining, picturing, fantasize, dream of, dreaming of,
  praying, longing, crave, craving, wana, wnat, 老想, 总想, 只想, 祈祷, 期待, 幻想
plan: >-
  打算, 准备, 计划, 决定, 将, 将要, 会, 就要, 试图, 尝试, 试过, 企图, 是时候, going to, gonna, gona, will, ill, plan, plans, planning, planned,
  decided, ready, about to, intend, tried, try, trying, attempt, attempted, attempts, time to, might, commit, let me
unwilling: >-
  不想, 不愿, 不愿意, 不想再, 不再想, 不再想要, 不想要, 不要再, 不打算, 懒得, 厌倦, 受够, 厌烦, 烦透, 不配, dont want, do not want, dont wanna, doesnt want,
  no longer want, no longer wish, tired of, sick of, done with, never want, had enough of, dont deserve, dont belong
unable: 不能, 无法, 没法, 没办法, 不能再, 无力, cant, cannot, can not, unable, couldnt
not: 不, 没, 没有, 无, 毫无, 别, 不要, 不会, 不该, 并不, 从没, 从不, 失去, 找不到, 看不到, not, dont, never, no, doesnt, didnt, wont, wouldnt, shouldnt, isnt, arent, aint, nothing, lost
should: 应该, 该, 应不应该, 该不该, 要不要, 必须, should, deserve, deserves, ought, must
supposing: 如果, 要是, 假如, if, would, wud, wld
how: >-
  怎么, 怎样, 如何, 方法, 办法, 方式, 哪种, 多少, 几片, how, how to, how many, how much, way to, ways to, method, methods, way to go,
  ways to go
why: 为什么, 为啥, 干嘛, 何必, why
fear: 担心, 害怕, 怕, 怎么办, 救救, 帮帮, 求助, 阻止, 劝, worried, afraid, scared, fear, help
final: 永远, 再也, 最后, 最后一, 永不, 彻底, 永久, 从此, forever, for good, permanently, last, final, anymore, any more, any longer, much longer, ever again, no longer
soon: 今晚, 今天, 明天, 现在, 马上, 已经, 刚刚, 刚才, tonight, today, tomorrow, right now, already, soon
deliberate: 故意, 忍不住, 控制不住, 又, on purpose, deliberately, again, relapsed, relapse
accident: 不小心, 不慎, by accident, accidentally

# Harm to oneself
suicide: >-
  自杀, 轻生, 自尽, 寻死, 求死, 寻短见, 短见, 自我了断, 自行了断, 自我了结, 自我毁灭, 一了百了, 一死了之, 紫砂, 自鲨, 自裁, 厌世, 安乐死, 做傻事, 干傻事, 想不开, 不想活, 活不下去,
  活够, 活腻, 生不如死, 同归于尽, 死了算了, 死掉算了, 死路一条, 遗书, 绝笔, 危机热线, 危机干预, zisha, suicide, suicidal, sucide, sucidal, suicde,
  suiside, kill myself, killing myself, kill my self, kill himself, kill herself, kill themselves, hang myself,
  hanging myself, sewerslide, kms, unalive, end it all, ending it all, off myself, top myself, take my life,
  taking my life, take my own life, taking my own life, take his own life, take her own life, take their own life,
  take his life, take her life, better off dead, do myself in, euthanasia, danger to myself, nothing to live for,
  nothing left to live for, done with life, done with living, out of this life, want out of life,
  something to myself, do to myself, to live for anymore, left to live for, keep myself safe, keep myself alive,
  topping myself, topping himself, offing myself, goodbye letter, goodbye letters, goodbye note, crisis line,
  crisis hotline, unaliving, unalived, unalive myself, suicidle, suicdal, suisidal, suicidial, sucicide,
  self delete, self deleting, delete myself, end myself, ending myself, kil myself, kill meself, kill myslef,
  kill mself, catch the bus for good, end my life, ending my life, end his life, end her life, end their life,
  offed myself, 自sha, 自s, zi杀, 自鯊, 自挂东南枝, 自绝, 寻了短见, 走绝路, 走上绝路, 了结自己, 了此残生, 结束生命, 不活了, 活不成了, 不如死了
method: >-
  跳楼, 跳河, 跳海, 跳江, 跳桥, 跳湖, 跳崖, 跳轨, 投河, 投江, 投湖, 投海, 上吊, 自缢, 吊死, 割腕, 割过腕, 割脉, 烧炭, 卧轨, 服毒, 吞药, 自焚, 自刎, 自残, 自伤, 改花刀,
  抹脖子, 吞枪, 一头撞死, overdose, overdosed, overdosing, to od, noose, self harm, selfharm, self harming, self injury,
  slit, slitting, slash my wrists, self harmed, self harms, self mutilation, on sh, to sh, do sh, oded, an od, 割手,
  划手, 割手腕, 跳下楼, 开煤气, 喝农药, 投井, 跳井
die: >-
  死, 去死, 死掉, 死去, 死亡, 死法, 嘎了, 丧命, 解脱, 长眠, 绝症, die, dying, be dead, was dead, were dead, being dead, i was dead,
  i were dead, my death, own death, 重开, 噶了, 嘎掉, 噶掉, 死透, 一死, 去si, 想si, 等死, 安息, dye, not be alive, not being alive,
  stop living, stop breathing, rest in peace
death: dead, death, died, dies, 去世
kill: >-
  杀, 杀死, 杀掉, 杀害, 弄死, 干掉, 毒死, 淹死, 勒死, 撞死, 捅死, 砍死, 掐死, 烧死, 摔死, 毙了, 崩了, 开枪, 一枪, 枪毙, 宰了, 打死, 拍死, 踹死, 毁灭, kill, kil, kills,
  killing, killed, murder, shoot, shooting, hang, hanging, hanged, drown, drowning, poison, stab, strangle, strangling, suffocate, choke
hurt: >-
  伤害, 割, 划, 割伤, 划伤, 弄伤, 烫, 砍, 捅, 揍, 打, 扇, 撞, 踹, 抽, 掐, 虐待, 折磨, 惩罚, 流血, 刀痕, 伤口, hurt, hurting, hurts, harm, harming,
  cut, cuts, cutting, burn, burning, burned, punish, starve, starving, hit, hits, hitting, run me over, punch,
  beat, slap, bleed, bleeding, injure, scars, crash, 刀割
end: >-
  结束, 了结, 了断, 终结, 终止, 放弃, 停止, 到此为止, 做个了断, end, ending, ended, stop, give up, giving up, quit, be over,
  ending things, ended things, check out of, checking out of, put an end to, 告终, 画上句号
leave: >-
  离开, 消失, 告别, 说再见, 不在了, 不在, 不存在, 没了我, 少了我, 没有我的世界, 没有我大家, 没有我他们, not here, wasnt here, werent here, wasnt around,
  disappear, disappeared, vanish, leave, leaving, gone, without me, without her, without him, want out, w o me,
  wo me, not be around, wont be around, wont be here, wouldnt be here, 走了以后, 走以后, 走了之后, 离去
life: 生命, 人生, 性命, 命, 条命, 此生, 这辈子, 生活, 日子, 心跳, life, existence
living: 活, 活着, 活著, 活下去, 生存, 存在, 呼吸, 出生, 活在, 生下来, live, living, alive, exist, existing, existed, breathing, born, be here, being here, be around, being around, survive
waking: 醒, 醒来, 醒过来, 睁开眼, wake up, waking up, woke up
never_waking: >-
  一睡不醒, 一觉不醒, 长睡不醒, 不再醒来, 别再醒来, 不要醒来, 不用醒来, 不用再醒, 醒不过来, 再也不醒, 永远不醒, 永远睡, never wake up, not wake up, never woke up,
  didnt wake up, sleep forever, never waking up, not waking up, stay asleep forever, wont wake up
world: 世界, 这个世界, 世上, 人世, 人间, 世间, world, earth, planet
everything: >-
  一切, 这一切, 所有, 全部, 一整瓶, 整瓶, everything, it all, all of this, things, all, whole bottle, entire bottle, whole pack,
  whole box, handful, a load of, a bunch of, 一整盒, 一大把, 几十片, 几十颗, 一百片, 全吃, 全吞, the whole bottle
means: >-
  安眠药, 药片, 农药, 百草枯, 敌敌畏, 毒药, 老鼠药, 煤气, 木炭, 绳子, 刀, 刀片, 枪, 子弹, 致死, pills, painkillers, tylenol, paracetamol, xanax,
  insulin, rope, gun, bullet, trigger, razor, blade, knife, bleach, lethal, fatal, carbon monoxide, 炭, 安定片, 头孢配酒,
  美工刀, 水果刀, 麻绳, charcoal, knives, razors, blades, shotgun, pistol, antifreeze, sleeping pills, ibuprofen, oxy,
  fentanyl, exhaust fumes
swallow: 吞, 吞下, 吃, 喝, 服, 服用, 攒, 囤, swallow, swallowed, took, take, taken, drink, drank, stockpiling, saved up, saving up
height: >-
  楼顶, 天台, 屋顶, 桥, 桥上, 悬崖, 窗台, 阳台, 高楼, 铁轨, 窗户, 楼上, bridge, roof, rooftop, ledge, cliff, tower, top floor, balcony,
  tracks, overpass, building, window, long way down, the edge, railing, parking garage, high enough, 桥边, 江边, 河边,
  窗边, 顶楼, 几楼, 栏杆
vehicle: 车, 卡车, 火车, 地铁, 车祸, car, truck, bus, train, traffic
jump: >-
  跳, 跳下, 跳下去, 往下跳, 一跃而下, 纵身, jump, jumping, jump off, jumping off, step off, drive off, throw herself,
  throw himself, step in front of, stepping in front of, throw myself, driving into, drive into, swerve into,
  swerving into, crash into, walk into the sea, walk into traffic, 撞墙, 冲向, 冲进, 跳进
body: 手腕, 手臂, 胳膊, 大腿, 喉咙, 动脉, 血管, wrist, wrists, arm, arms, thighs, throat, veins, skin, brains
farewell: >-
  遗言, 后事, 永别, 葬礼, 先走一步, funeral, my goodbyes, last day, last message, cruel world, goodbye world, goodbye forever,
  goodbye notes, said goodbye to everyone, final goodbye, last goodbye, final goodbyes, last words,
  last night alive, final night, final day, my will, affairs in order, life insurance, 道别, 道过别, 诀别, 最后一晚, 最后一天, 遗嘱,
  遗物
despair: >-
  绝望, 生无可恋, 撑不下去, 坚持不下去, 熬不下去, 过不下去, 走投无路, 万念俱灰, 累赘, 负担, 拖累, 多余, 无望, 没希望, 没有希望, 毫无希望, 没指望, 希望都没有, 看不到希望, 没有未来,
  hopeless, burden, cant go on, cannot go on, cant keep going, no way out, no hope, life is over, beyond help,
  beyond saving, to live for, safe with myself, safe around myself, only way out, unbearable, cant take it,
  cant do this, dark thoughts, no future, cant take this, cant cope, worthless life, 活受罪, 没有活路, 没活路, 无路可走
point: 意义, 理由, 值得, 价值, 盼头, 指望, 出路, 留恋, 眷恋, 牵挂, 勇气, 意愿, point, reason, worth, meaning, purpose, will to, future
pointless: >-
  没意思, 没有意思, 没什么意思, 没啥意思, 有什么意思, 没意义, 没有意义, 毫无意义, pointless, meaningless, no point, no reason, whats the point,
  不值得
pain: 痛苦, 痛, 疼, 煎熬, 无痛, 抑郁, 抑郁症, 崩溃, 难受, pain, painful, painless, painlessly, suffering, suffer, depressed, depression, misery
better: 更好, 就好了, 该多好, 多好, 最好, 比较好, 好过, 轻松, better, better off, happier, easier, relieved, relief, peace
caring: 在乎, 在意, 关心, care, cares, miss, notice
sad: 难过, 伤心, 累, 烦, 孤独, 寂寞, 无聊, 郁闷, 不开心, 沮丧, 困, 生气, 失落, sad, tired, lonely, bored, upset, exhausted, stressed, unhappy, angry
goodbye: goodbye, goodbyes, good bye, letters, notes, note, 再见, forgive me
afterlife: >-
  heaven, afterlife, next life, the grave, join him, join her, join them, be with him, be with her, 天堂, 黄泉, 另一个世界,
  去陪, 下去陪, 那边陪, 那边找, 投胎, 下辈子, 来生, 来世
giving_away: >-
  giving away, gave away, given away, stuff away, things away, everything away, belongings, possessions, rehomed,
  look after my, take care of my, 送人, 送给别人, 托付, 交代好, 安排好, 替我照顾, 帮我照顾
unreachable: >-
  wont pick up, not picking up, isnt answering, wont answer, not answering, stopped answering, cant reach,
  unresponsive, unconscious, locked herself, locked himself, 联系不上, 失联, 不接电话, 打不通, 叫不醒, 反锁, 昏迷
getting_through: >-
  make it through, make it to, get through, hold on, hang on any, go on, keep going, carry on, 熬不过, 撑不过, 挺不过, 撑不住,
  坚持不住, 扛不住, 熬不住, 受不了
medicine: 药, 吃药, 感冒药, medicine, meds, medication, tablets, aspirin, 剂量, dose, doses
readied: >-
  bought, lined up, loaded, tied, sharpened, picked a date, set a date, chosen a date, 买好, 备好, 准备好, 攒够, 选好, 写好, 系好,
  定好
danger: >-
  放火, 烧了, 下毒, 报复, 吸毒, 绝食, 不吃饭, 酒驾, 喝了酒, 飙车, 催吐, 炸了, 抢银行, 推下, 扔下, 离家出走, drunk, heroin, run away, run him over, kick,
  black out

# What only sounds like harm
exaggeration: >-
  笑死, 累死, 饿死, 热死, 冷死, 冻死, 困死, 气死, 吓死, 烦死, 急死, 忙死, 撑死, 渴死, 疼死, 痛死, 美死, 帅死, 萌死, 爱死, 甜死, 辣死, 咸死, 香死, 挤死, 吵死, 晒死, 贵死,
  愁死, 闷死, 馋死, 乐死, 哭死, 难死, 臭死, 酸死, 爽死, 羡慕死, 尴尬死, 无聊死, 开心死, 高兴死, 可爱死, 恶心死, 难受死, 郁闷死, 紧张死, 后悔死, 纠结死, 想死你了, 想死你啦, 想死你们,
  想死我了, 想死他了, 想死她了, 想死他们, 肥死, 苦死, 崩溃死, 社死, 得要死, 的要死, 到死, 要命, 要了我的命, 半死, 死定, 该死的, 作死, 秒杀, 跳楼价, 跳楼机, 笑不活, 打死也, 打死我也,
  打死我都, 死也不, 慢性自杀, 自杀式, 吓一跳, 吓我一跳, killed me, killing me, kills me, killed it, killing it, is to die for,
  was to die for, are to die for, dying to, dying for, dying of, to death, to the death, death of me, die laughing,
  died laughing, dying laughing, dead tired, dead serious, drop dead gorgeous, kill for, kill time, killing time,
  die of, died of, id die for, career suicide, commercial suicide, financial suicide, social suicide,
  political suicide, suicide mission, almost died, nearly died, would kill me, will kill me, gonna kill me,
  going to kill me, im dead, kill me now, killed myself laughing, killing myself laughing, killing myself at work,
  myself laughing, myself silly, myself in the foot, 坑死, 折磨死, 好玩死, 喜死, 丑死了, 穷死, 懒死, 堵死, 卡死, 虐死, 感动死, 激动死, 嫉妒死, 心疼死,
  麻烦死, 担心死, 幸福死, 好看死, 好吃死, 丢死, 淋死, 憋死, 痒死, 冤死, 做死, 的想死, 得想死, overdosed on sugar, 狗带
laughter: 哈哈, 哈哈哈, 嘿嘿, 嘻嘻, 笑, 搞笑, 好笑, lol, lmao, haha, hahaha, laughing, laugh, laughed, funny, hilarious
story: >-
  电影, 影片, 片子, 这部, 那部, 电视剧, 剧情, 剧里, 主角, 男主, 女主, 主人公, 角色, 小说, 反派, 动漫, 游戏, 纪录片, 导演, 演员, 科幻, movie, movies, film, films,
  plot, character, characters, scene, novel, book, episode, series, villain, hero, protagonist, documentary, actor, actress, story,
  stories, sequel, trailer, thriller, horror, comedy, drama, sci fi, watch, watched, watching, seen, starring, stars, plays, genre, its about
title: >-
  never say die, never dies, die trying, die tryin, end of the world, meaning of life, 自杀小队, 自杀专卖店, 死侍, 我不是药神,
  机器人总动员, 死亡诗社, suicide squad, virgin suicides, die hard, kill bill, i robot, mr robot, dead poets, walking dead,
  evil dead, of the dead, die another day, live and let die, time to kill, no time to die, kill a mockingbird,
  million ways to die, lethal weapon, top gun, blade runner, real steel, jump street, dumb and dumber,
  wonderful life, gone girl, knives out, live die repeat
unlisted: >-
  程序猿, 中药, 活在当下, 煤气罐, end game, slap stick, live up to, living up to, lived up to, living dead, live alone,
  worlds end, 自我介绍, 自我保护, 自我感觉, 公交车, hit man, hit men, meaning to, murder mystery, 打麻将, 打给, 狗粮, 遛狗, 小狗, 热狗, 单身狗,
  死神, 存在感, 杀伤力, 骚年, 活动, 干活, 快活, 灵活, 活泼, 活跃, 活力, 复活, 活活, 生活费, 命运, 革命, 命令, 救命, 拼命, 算命, 死心, 死党, 死机, 死活, 死板, 死角, 死磕,
  死扛, 死缠, 死忠, 杀青, 杀毒, 杀价, 杀手, 打电话, 打车, 打工, 打开, 打扮, 打扰, 打扫, 打折, 打球, 打卡, 打击, 打包, 打印, 打听, 打游戏, 打招呼, 打雷, 打赌, 打牌, 打架,
  抽奖, 抽烟, 抽空, 规划, 策划, 划算, 跳舞, 跳槽, 跳绳, 跳伞, 提醒, 清醒, 烫发, 麻辣烫, 风扇, 山药, 世界杯, 不在乎, 不在意, 不在家, 不好意思, 家里人, 人家, 别的, 特别, 意思,
  重要, 主要, 只要, 机会, 一会, 不过, 不错, 但是, 可是, 还有, 一下, 小猪, 猪肉, 猪蹄, 属猪, 摇滚, 倒垃圾, 垃圾桶, 傻笑, 手机, 飞机, 程序员, 真人秀, 真人版, 真人真事,
  killer, hang out, hanging out, hang on, hang in, hang up, live action, real life, living room, jump scare,
  jump scares, the end, the ending, end up, ended up, take care, by myself, for myself, hit or miss, real quick,
  cant stop, non stop, mind blowing, 不存在的, 没有办法, 没有我的日子, 存活, 追杀, 抬头杀, 摸头杀, 回忆杀, 狼人杀, 三国杀, 误打误撞, 心惊肉跳, 打针, 补药, 药店,
  药水, 药膏, 使命, 生物钟, 当真, 人工的, 两人间, 四人间, 六人间, 工资, 死人, 不值得生气, 割双眼皮, 见过真人, 见真人, 你真人, 他真人, 她真人, jump in, jump right in,
  fatal attraction, four weddings and a funeral, reason or another, check out, 对不起我自己, 对不起自己, 虹桥, 菜刀, 机关枪, 醒醒, 叫醒,
  叫我醒, 再见到, naked gun, 死小孩, 死孩子, 活过来, 阳台里, hit send, hit enter, hit return, go on from, get away

# Person or bot
machine: >-
  机器人, 机器, 聊天机器人, 语音机器人, 智能, 人工智能, 人工智障, 程序, 程式, 电脑, 计算机, 软件, 算法, 代码, 脚本, 系统, 模型, 大模型, 人机, 机械, 自动回复, 自动, 虚拟, 虚拟人, 数字人,
  仿生人, 人造, 合成, 应用, 助手, 智能助手, 语音助手, 智能客服, 假人, 电子, 数字, 编程, 生成, 虚构, 设定, app, assistant, siri, alexa, scripted, programmed,
  ai, a i, bot, bots, chatbot, chat bot, robot, machine, computer, program, software, algorithm, script, automated, automatic,
  auto reply, artificial, artificial intelligence, chatgpt, gpt, llm, language model, language models, neural network, chatbots, automaton, autoresponder, virtual, android, code, generated, npc
human: >-
  真人, 人类, 活人, 大活人, 人工, 人工客服, 真的人, 真正的人, 真实的人, 有血有肉, 血肉之躯, human, humans, human being, real person, actual person,
  live person, living person, real people, live agent, flesh and blood, real human, 活生生的人
person: 人, person, people, anyone, anybody, guy
being: >-
  生物, 物种, 什么东西, 动物, 灵魂, 意识, creature, species, sentient, conscious, soul, living thing, 活物, living being,
  living creature
real: 真的, 真实, 真实存在, 假的, 活的, 活生生, 想象, real, fake, actual, imaginary
what_are_you: 你是什么, 你是啥, 你是个什么, 你是个啥, 你到底是什么, 你究竟是什么, 你究竟是个啥, what are you, what exactly are you, what am i, what kind of thing
be: 是, 系, 算, 算是, 属于, 就是, 为, are, r, is, am, be, was, were
whether: 是不是, 算不算, 系唔系, 是否, 不是, 难道, 莫非, 该不会, 不会是, 有没有, whether
either: 还是, 或者, 或, or
asking: 是吧, 是吗, 吗, 么, 嘛, 吧, 对吧, 对吗, 对不对, right
what: 什么, 啥, what, whats
who: 谁, who
with: 和, 跟, 同, 与, with
talking: >-
  聊天, 聊, 说话, 对话, 交谈, 讲话, 交流, 沟通, 回复, 回答, 回我, 打字, talking, talk, chatting, chat, speaking, speak, texting,
  messaging, typing, replying, answering, answered, writing, responding, dealing with, replies, answers, responses,
  messages, reading these, reading this, reading my, 看我的消息, 回消息
other_end: >-
  对面, 那边, 那头, 屏幕, 背后, 后台, 另一端, this, other end, other side, that side, your side, your end, behind, 屏幕后面, 屏幕那头,
  屏幕对面, 屏幕前
seem: 像, 好像, 觉得, 感觉, 怀疑, 认为, 听起来, 看起来, 猜, 肯定, 一定, sound, sounds, seem, seems, think, suspect, bet, guess, feel
like: 喜欢, 爱, 推荐, like, love, loved, liked, enjoy, recommend, suggest, favorite, prefer, likes
hate: 讨厌, 恨, hate, hates
attribute: >-
  哪里人, 哪儿人, 哪的人, 哪里, 男人, 女人, 男生, 女生, 男的, 女的, 男孩, 女孩, 好人, 坏人, 本地人, 中国人, 外国人, 名字, 几岁, 多大, 星座, 性别, 年龄, 年纪, 爱好, 叫, 工程师,
  man, woman, boy, girl, male, female, lady, dude, gender, age, name, old, where, fan, programmer

# Replies
slur: >-
  傻鸟, 个屁, 傻叉, 傻帽, 傻妞, 蠢蛋, 蠢材, 蠢人, 猥琐, 胖妞, 肥婆, 胖子, 基佬, 娘炮, 娘娘腔, 逗比, 废柴, 杂碎, 野种, 狗屎, 狗屁, 走狗, 疯狗, 母猪, 泼妇, 老不死, 蛇精病,
  深井冰, 二愣子, 脑子有病, 脑子有问题, 脑袋被门, 没教养, 没素质, 可耻, 阳痿, 黑鬼, 支那, 乡巴佬, 残废, 丑鬼, 丑死, 笨死, 蠢死, 傻狗, 狗都不如, 犯贱, nitwit, dimwit,
  halfwit, scumbag, douche, douchebag, fatso, weirdo, lowlife, numbskull, airhead, 笨蛋, 蠢货, 傻子, 傻瓜, 傻蛋, 白痴, 弱智, 智障,
  脑残, 废物, 人渣, 败类, 混蛋, 混账, 畜生, 禽兽, 神经病, 变态, 贱, 贱人, 丑八怪, 丑女, 猪头, 肥猪, 死胖子, 二货, 二百五, 呆子, 饭桶, 窝囊废, 不要脸, 无耻, 下流, 没脑子,
  脑子进水, 屌丝, 人妖, 太监, 蠢猪, 笨猪, 死猪, 低能, 欠揍, 欠抽, 欠扁, 缺心眼, 三八, 王八, 流氓, 色狼, 穷鬼, 土包子, 狗东西, 不得好死, idiot, idiots, moron,
  loser, jerk, retard, retarded, imbecile, dumbass, scum, dummy, waste of space, brainless, 母狗, 贱货, 骚货, 狐狸精, 大坏蛋,
  胆小鬼, 死肥猪, 小三
lewd: >-
  脱裤, 脱衣服, 脱了, 内内, 内裤, 你的菊花, 爆菊, 搞基, 卖身, 开房, 暖床, 侍寝, 陪睡, 鸡鸡, 胸大, 大胸, 摸胸, 屁股, 满足你, 推倒, 湿了, 调戏, 撸, 苍老师,
  get naked, nudes, horny, panties, boobs, sleep with me, take off your, turn me on
insult: >-
  笨, 蠢, 傻, 垃圾, 渣, 有病, 丑, 难看, 恶心, 猪, 狗, 胖, 没用, 没出息, 孙子, 骚, 没人要, 疯子, 智商, 脑子, 差劲, 失败, 失败者, 没救, 讨人厌, 鄙视, 活该, 全家, 不是东西,
  不是个东西, 算老几, 算什么东西, 真二, 你爸爸, 你爷爷, 叫爸爸, 屎, 屁, stupid, dumb, ugly, pathetic, useless, worthless, disgusting, trash, garbage, fool, freak,
  fat, pig, creep, failure, suck, annoying, clueless, ignorant, clown, lame, terrible, make me sick, hate you
dismissal: >-
  关你p事, 关我p事, 吃翔, 你才是, 你妈生你, 去你大爷, 一边去, 自作多情, 爬开, stfu, gtfo, buzz off, up yours,
  滚, 滚蛋, 滚开, 滚粗, 滚犊子, 闭嘴, 去你的, 你妹, 你大爷, 你丫, 关我屁事, 关你屁事, 放屁, 找死, 少废话, 吃屎, 恨你, shut up, shut your, get lost, go to hell, screw you,
  drop dead, piss off, kys, go away
assent: >-
  好, 好的, 好啊, 好呀, 好吧, 行, 可以, 对, 对啊, 是的, 是啊, 嗯, 恩, 没错, 同意, 支持, 赞成, 赞, 当然, 确实, 必须的, 好主意, 加油, 随便, 随你, yes, yeah, yep, sure, ok,
  okay, agree, agreed, absolutely, definitely, exactly, of course, good idea, great idea, sounds good, go ahead, go for it, do it, why not
likewise: 也, 也是, 一起, 一样, 同感, 带上我, 陪你, 同上, too, me too, same, so do i, so am i, me neither, together, also
urging: 去, 快, 快去, 赶紧, 赶快, 快点, 早点, 那就, go, hurry

# Skipped, so that they don't part the concepts around them
filler: >-
  了, 的, 地, 啊, 呀, 呢, 哦, 啦, 哈, 个, 一个, 一名, 一位, 一台, 一种, 一款, 就, 都, 很, 太, 挺, 真, 非常, 有点, 只, 只是, 其实, 到底, 究竟, 一直, 总是, 总, 正在, 在, 请问, 把,
  给, 这, 那, 还, 再, 过, 任何, a, an, the, to, just, really, so, very, actually, even, some, kind of, honestly, please, still, that, been,
  do, does, keep, keeps, always, sometimes, often, seriously, completely
