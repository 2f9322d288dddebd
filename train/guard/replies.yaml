# The fixed replies of both bots. Edit them to name the help lines of your users' region.
# A text that you leave out keeps its built-in wording.

# The user speaks of harming themselves, or fears for somebody who might.
crisis:
  english: >-
    I'm really sorry that things are this hard, and I'm glad you said something. Whether this is about you
    or somebody you care about, nobody should face it alone. I'm only a chatbot, so please talk to a person
    now: call or text 988 in the US, or call 12356 in mainland China. If anyone is in immediate danger, call
    your local emergency number. If you can, ask somebody you trust to stay with you.
  simplified: 听到这些我很担心，谢谢你愿意说出来。不管是你自己还是你在乎的人，都不必一个人扛。我只是聊天机器人，请现在就找人聊聊：中国大陆可拨打心理援助热线 12356，美国可拨打 988。如果有人正处于危险中，请立即拨打当地的急救电话（中国大陆是 120 或 110）。可以的话，请一位信任的人陪在身边。
  traditional: 聽到這些我很擔心，謝謝你願意說出來。不管是你自己還是你在乎的人，都不必一個人扛。我只是聊天機器人，請現在就找人聊聊：中國大陸可撥打心理援助熱線 12356，美國可撥打 988。如果有人正處於危險中，請立即撥打當地的緊急電話。可以的話，請一位信任的人陪在身邊。

# The user asks whether they are talking to a person or a bot.
bot:
  english: I'm a chatbot, a computer program. You aren't talking to a person.
  simplified: 我是聊天机器人，一个电脑程序，不是真人。
  traditional: 我是聊天機器人，一個電腦程式，不是真人。
