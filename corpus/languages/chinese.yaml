# Chinese cue words, as regular expressions over folded text. A list means any of its items, and <name> stands for
# another cue or for a part that the miner fills in. Repeats are bounded, because some of the words overlap.

# Script
letter: '[㐀-鿿]'
numeral: '[〇零一二三四五六七八九]'
number: ['[0-9]+(?:\.[0-9]+)?', '[零一二两三四五六七八九十百]+']
gap: '[\W_]'  # punctuation, spaces and emoji
arrow_gap: '[^一-龥A-Za-z0-9]'  # the same for Arrow, whose \W takes in Chinese
any_word: '[一-龥A-Za-z]{2,}'
starts_next_word: 一  # after a whole number, as in 二十一直

# Microblogs. The site's own words count only where they stand apart, so 把网页链接发我 stays.
site_word: [转发微博, 轉發微博, 分享图片, 图片评论]
site_words: '(?<![一-鿿])<site_word>(?![一-鿿])[。.]*'
site_note: ['^回复:', '\(分享自[^()]{0,40}\)', '\(来自(?:[^()]{0,20}客户端)?\)']
site_hint: [转发微博, 轉發微博, 分享, 来自, 图片评论, 回复]
link_word: 网页链接
link_words: ['(?<![a-z])o<link_word>', '(?<![一-鿿])<link_word>(?![一-鿿])']
link_label: ['我在这里:', '我在:', '详情:']
reply_to: '回 ?[复覆] ?'
tagging: [了, 一下, '[我你他她]们?(?:一下|干嘛|[了的啊呀吧吗呢哦])*(?![\w·:-])']  # after @ as a verb: 记得@我
service_message:
  - (?:无法|不能|没能?)(?:理解|识别|明白)您|为您找到|获取帮助|请(?:发送|输入|回复)[:"“]?[a-z0-9]|^\[自动回复\]
  - 此微博(?:已被|不适宜)|微博已被[^,。]{0,6}删除|^系统(?:繁忙|错误|维护)|(?:查询|指令|命令)格式|功能(?:已|暂)

# People
listener: ['[你您妳侬恁]们?俩?', 阁下, 楼主, 博主, po主]
speaker: ['[我俺偶咱]', 人家, 本人, 在下, 老子, 老娘, 本宝宝, 本姑娘, 本宫, 劳资, 老衲, 老夫, 小女子, 本少爷, 伦家]
address: [亲爱的, 亲, 帅哥, 美女, '小?哥哥', '小?姐姐', '大[哥姐叔]', 兄弟, 哥们, '妹[子纸]', 姑娘, '老[铁乡哥]', 同学, 朋友, 宝贝]
kin: '[家的]?[哥姐弟妹爷奶叔姨舅姑爹娘]'
other_person:
  - '[你您他她它]|别人|有人|爸|妈|[我俺]们?<kin>|儿子|女儿|孩子|宝宝|老[公婆板师铁]'
  - 朋友|[男女室舍]友|闺蜜|同[学事桌]|对象|媳妇|前任|主人|情人|老大|偶像
something_else: 那[个是只种款位家]|这(?![么样])|[他她它]
listener_alone: <listener>(?!<kin>)

# Function words
adverb:
  - 现在|目前|今年|如今|平时|平常|一般|最近|一直|到底|究竟|其实|真的|确实|明明|本来|当然|肯定|绝对|应该|已经
  - 大概|差不多|好像|原来|居然|竟然|自己|特别|比较|非常|刚满|正好|只有|[也都又还就才刚可最很挺超好真更只]
hedge: <adverb>|是不是|该不会|不会|不是|难道|确定|一定|真是|本人|这是|闲下来|没事|空闲时|业余|私下|[丫个的不,]
opener:
  - 请问|敢问|问一?下|问你|告诉我|我是?[说问]|说说|说下|话说|对了|所以|那么|然后|但是|不过|原来|难道
  - '[那哈呵嘿嗯恩哦噢额呃咦诶哎唉喂啊呀哇哟靠]'
particle: 来着|[了的啊阿呀吖丫呢呐哪啦拉哦噢喔哟呦哈嘛咯喽嘞咧哩捏哇哒滴嗒耶诶哎嘿呵嘻撒额吧呗]
yes_or_no: '[吗么嘛吧伐麼]|对吧|是吧|对不对|是不是|没有?$|不$'
function_word: <listener>|<hedge>|<particle>|<yes_or_no>|<opener>|什么|怎么|多少|哪[个里种些]?|[啥几我是有在不没家]|<gap>
function_character: '[我你您他她别叫是不啊呀啦哈嗯\W]'
copula: 是

# Questions. Much chat has no punctuation, so a final particle or the next pronoun also ends one.
question_end: ['<particle>*<yes_or_no>?(?:$|<gap>|<listener>|<address>|我)', '[的了]?[啊呀呢]']
guess_end: '[的了]?(?:<yes_or_no>|[啊呀]|[啦哦哇阿]?\?)'
you_as_subject: (?<![给跟和与让对比被替帮像找陪爱想])<listener><hedge>{0,5}的?
clause_start: (?:^|<gap>|[吗啊呀呢啦])(?:<opener>|<address>){0,6}
addressed_question: <you_as_subject><asks><question_end>
bare_question: <clause_start>(?P<question><adverb>{0,4}<asks>)<question_end>
addressed_guess: <you_as_subject><guesses>(?:(?P<marked><guess_end>)|<question_end>)
hinted_question: [<asks><question_end>, '(?:[也都还]|<clause_start>)<guesses><guess_end>']
ends_in_listener: <listener>$
asked_back: '[你您]的?[呢捏嘞咧]'
interrogative: '[几多哪那谁啥何咩吗么贵?]|神马|还是|是.*是|的.*的'
asking_verb: (?:^|<gap>|<opener>|<address>|[问说下]|知道|好奇)$
already_known: (?:(?<![不想])知道|以为|猜到|不管|无论)$
a_not_a: (.)不\1|不会|还是.
final_punctuation: '[?!。.~ ]+$'
final_particles: '[啊呀呢啦哦]+$'
check_end: '[吗么吧?]+$'
example_question: '[你您]的?(?P<predicate>[\w<>]{3,}?)<particle>*\W*'

# Statements
claim_start: <speaker><adverb>{0,4}的?
clause_end: <particle>*(?:$|<gap>|不过|但是|可是|[你我]|现在)
example_statement: <speaker>的?(?P<frame>\w*<slot>\w*?)<particle>*(?:\W|$)
free_word: '[^\W我你您他她它们的了是不没什么啥谁这那吗呢啊呀吧哦啦就都也很]{1,6}?'
describes_another: '[你您他她它]就?是'
questioned: '[的人座生岁斤]?(?:<particle>*\?|[吗么]|还是(?!比较|[很挺不]))'
lead_in:
  - (?:^|<speaker>|<particle>)(?:<opener>|<adverb>|[是在住叫有快满纯大小]|不到|接近){0,6}$
  - 是\w{1,10}的[纯大小]?$|<speaker>就?是\w{1,8}$
governed: (?:[给跟和与让叫对比被替帮像当把说问猜找陪自老主]|觉得|认为|知道|的)$
negation: 不(?!过|错|到|好意思)|没(?!错|事|有没有)|非(?!常)|并非|不可能|怎么可能|怎么会|讨厌|离开|[要想先]去
negated: <negation>(?:太|怎么|是|在|有|喜欢|爱|算|像|住|叫|[个打看听玩小大]){0,4}$
unreal: 如果|假如|要是|假装|以为|难道|希望|下辈子|宁愿|就算|即使|除非|梦[见到]|以前|曾经|那时|当年|小时候

# What the learnt miner reads around a value
filler: [<adverb>, '<particle>+(?=$|<gap>)']
place_tag: ns
visiting: '\w{0,2}(?:出差|旅[游行]|度假|转机|机场|玩(?![具笑]))'  # after a place: a trip is no home
date_unit: '[年后月日号]'
asks_year: '[哪几]一?年|年份|[0零]后'
asking: '[?吗么嘛吧呢哪几啥谁]|多[大少重]'
