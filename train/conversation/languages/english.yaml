# English cue words and replies, for any domain. Model-written.
# english_acts.txt has examples of each act. A ridge regression is fitted to them at start-up, so a new one counts at once.
code: en

# The longest phrase wins, and a phrase may have several tags. A tag that begins with then_ follows what it bears on.
cues:
  noun: >-
    movie, movies, film, films, flick, flicks, picture, pictures, show, shows, series, book, books, novel, novels, novella,
    story, stories, album, albums, song, songs, record, records, game, games, recipe, recipes, dish, dishes, meal, meals,
    title, titles, one, ones, stuff, things, product, products
  class_noun: fiction, language, cuisine, literature, genre, genres
  article: a, an, the, some, any, more, another, other, good, great, nice, decent, solid, fun
  possessive: my, our, your, whole, entire
  filler: >-
    please, really, very, too, so, much, quite, pretty, maybe, perhaps, just, actually, well, um, oh, hmm, kinda, kind of a,
    sort of a, definitely, honestly, also, though, tonight, today, now, again, even, at all, exactly, of, for, to, from, in,
    why not, not sure, no matter, if not, nothing but, or not, not only, you, best, favorite, favourite, different, right
  something: something, anything, one that, ones that
  me: i, id, im, ive, we, lets, ill
  it: it, its, that, this, that one, this one, them, those, these, they, the movie, the film, the book, the plot, the story
  them: them, those, these, both, all of them, all three, either
  person: him, her, his, hers, he, she, them, their
  wh: who, what, which, when, where, how, why, whose
  who: who, whom, who is in, who was in
  be: is, are, was, were, would be, will be, sounds, sound, be
  and: and, plus
  or: or, nor, and or
  but: but, however, although, because, as long as, so long as, provided, and i, and im, and id, so i, and no, and nothing
  also: also, too, as well, and also, plus, in addition
  instead: instead, changed my mind, on second thought, on second thoughts, switch to, scratch that, forget that
  several: a few, several, a couple, couple of, a list, options, choices, two more, three more, me two, me three, some more
  switch: make it, make that, switch to, how about, what about, go with, only, prefer, nothing but, why not
  want: >-
    want, wanna, wants, need, looking for, look for, searching for, in the mood, mood for, id like, would like, id love,
    would love, feel like, feeling like, fancy, craving, recommend, suggest, recommendations, suggestions, show me, give me,
    find, find me, got any, have any, know any, know of, is there, are there, hoping for, up for, interested in, should be,
    must be, has to be, needs to be, like to, love to, pick, try, id enjoy, would enjoy, might like, might enjoy
  like: >-
    like, likes, liked, love, loves, loved, enjoy, enjoys, enjoyed, adore, fan, fan of, into, fond of, keen on, favorite,
    favourite, favorites, favourites, care for, partial to, usually, big on
  then_like: >-
    is great, are great, is my favorite, are my favorite, is my favourite, are my favourite, is amazing, is awesome, is the best,
    are the best, was, were, is good, are good, is hilarious, is so, are so, is always, are always, fan, fans, lover, is my, is a
  remark: was, were, it was, it is, its a, that is, thats, he is, she is, they are, theyre, sounds, very, so, such a, he, she
  seen: seen, saw, watched, have read, ive read, already read, you read, i read, read it, read that, heard, played, tried, finished
  similar: like, similar, similar to, along the lines, in the vein, same vein, reminds me
  alike: similar, same vein, along those lines, more of the same, more of that
  same: same, that director, that author, that actor
  any: any, whatever, whichever, whoever
  "no": "no, nah, nope"
  not: >-
    not, dont, do not, doesnt, does not, didnt, did not, isnt, arent, wasnt, wont, wouldnt, cant, cannot, shouldnt, mustnt, havent,
    hasnt, never, nothing, none, neither, non, without, except, anything but, anyone but, everything but, other than,
    apart from, aside from, besides, avoid, avoiding, skip, hate, hates, hated, dislike, dislikes, disliked, detest, loathe, despise,
    cant stand, tired of, sick of, bored of, bored with, fed up with, had enough, enough of, enough with, done with, no more, minus,
    sans, instead of, rather than, steer clear, stay away, keep away, leave out, rule out, exclude, excluding, free of, spare me,
    less, dont think i, dont think id, pass on, allergic to, zero, no interest, no fan, hold the, unless, ban, keep out, gone off
  then_out: >-
    isnt, arent, is not, are not, not be, is out, are out, out, no, out of it, is off, are off, off the table, bore me, bores me, scare me,
    scares me, annoy me, annoys me, suck, sucks, is boring, are boring, is awful, are awful, is terrible, are terrible, dont do it,
    doesnt do it, dont interest, doesnt interest, dont appeal, doesnt appeal, not so much, free, is a no, are a no, cant be in,
    shouldnt be, must not, mustnt, does not appear, doesnt appear, no thanks, excluded, gets on my nerves, drives me, was never
  allow: dont mind, do not mind, wouldnt mind, open to, fine with, ok with, okay with, can handle, can live with, allow, can include
  then_allow: >-
    fine, ok, okay, alright, all right, allowed, acceptable, works, will do, would do, would work, is good too, no problem
  forget: >-
    forget, never mind, nevermind, scrap, scratch, drop, ditch, ignore, remove, cancel, doesnt have to, does not have to, dont have to,
    doesnt need to, does not need to, need not, neednt, no need, dont care about, dont care if, not necessarily, no longer
  then_forget: >-
    doesnt matter, does not matter, dont matter, isnt important, is not important, isnt necessary, is optional, isnt a must
  thank: ta, thanks, thank, thx, ty, cheers, appreciate, appreciated
  start_over: start over, just any, start again, from scratch, forget everything, forget all that, forget all of that, completely different
  suggested: suggested, recommended, mentioned, offered
  limit: hour, hours, shorter, longer
  derived: sequel, sequels, prequel, prequels, remake, remakes, reboot, reboots
  excess: too, overly
  with: with, by, without, in, has, have
  about: about, on, involving
  topic: set in, set during, set on, takes place in, deals with, dealing with
  # Years. `old` and `new` need a noun or "something" beside them, unless they are also `dating`.
  old: older than, earlier than, old, older, earlier, vintage, oldie, oldies, old school, less recent
  new: newer than, later than, more recent than, newer, recent, more recent, modern, more modern, latest, newest, contemporary, brand new, new release, new releases
  dating: >-
    older than, earlier than, newer than, later than, more recent than,
    older, newer, more recent, more modern, less recent, oldie, oldies, new release, new releases, recent
  comparing: >-
    older than, earlier than, newer than, later than, more recent than,
    older, earlier, newer, more recent, more modern, less recent
  before: before, pre, prior to, older than, earlier than
  until: until, till, up to, no later than
  after: after, post, newer than, later than, more recent than
  since: since, no earlier than, no older than
  early: early
  late: late
  then_since: or later, and later, or newer, and newer, or after, onwards, onward, and up
  then_until: or earlier, and earlier, or older, and older, or before
  between: between
  to: to, through, until, till

# The words that pick one of the items offered, by its place. -1 is the last.
ordinals:
  1: the first, first one, the former, number one
  2: the second, second one, number two
  3: the third, third one, number three
  4: the fourth, fourth one
  5: the fifth, fifth one
  -1: last one, the latter

# Each pattern finds a number n, in digits or as one of `numbers`.
year_patterns:
  year: (?<![\d@$.:])(?P<n>1[5-9]\d\d|20\d\d)(?!\d)
  decade: (?i)(?<![\w@])(?<!my )(?<!her )(?<!his )(?P<n>(?:1[5-9]|20)?\d0(?=['’]?s\b)|(?:twen|thir|for|fif|six|seven|eigh|nine)ties|noughties)
  latest: '(?i)(?:last|past) (?P<n>\d\d?(?= years)|decade|(?:few|two|three|five|ten|twenty)(?= years))(?: years)?'
numbers:
  {twenties: 1920, thirties: 30, forties: 40, fifties: 50, sixties: 60, seventies: 70, eighties: 80, nineties: 90,
   noughties: 2000, decade: 10, few: 4, two: 2, three: 3, five: 5, ten: 10, twenty: 20}

# The most telling come first. Any other relation is asked for by its own name, in the forms that `endings` give.
roles:
  director:
    relations: directors, directed by
    words: director, directors, directed, direct, directs, directing, filmmaker, helmed, helm, who made, whose, behind, by, that director
    stated_by: directed
    phrase: directed by {value}
    sentence: "{item} was directed by {values}."
  author:
    relations: authors, writer, writers, written by, screenwriter, screenplay
    words: >-
      author, authors, authored, writer, writers, wrote, write, written, penned, screenplay, screenwriter, script, novelist,
      who made, whose, behind, by, that author
    stated_by: written, screenplay
    phrase: written by {value}
    sentence: "{item} was written by {values}."
  artist:
    relations: artists, performer, musical artist, band, singer, creator, developer
    words: artist, performer, performs, band, singer, sings, sang, creator, created, developer, developed, who made, behind, by
    phrase: by {value}
    sentence: "{item} is by {values}."
  cast:
    relations: starring, actor, actors, stars, cast member
    words: >-
      cast, actor, actors, actress, actresses, star, stars, starred, starring, featuring, features, acts, acted, act, plays,
      played in, lead, leads, appears, appear, who is in, who was in, with, without, in, has, that actor
    stated_by: " stars , starring "
    phrase: with {value}
    sentence: "{item} stars {values}."
  genre:
    relations: genres, literary genre, category, categories, kind, style, tag, tags
    words: genre, genres, what kind, what type, what sort, which kind, which type, category, style, classify, classified
    phrase: "{value}"
    sentence: "{item} is listed as {values}."
  composer:
    relations: music composer, music, music by
    words: composer, composed, music, score, scored, soundtrack, wrote the music, wrote the score, by
    phrase: music by {value}
    sentence: The music of {item} is by {values}.
  producer:
    relations: producers
    words: producer, producers, produced, produce
    stated_by: produced
    phrase: produced by {value}
    sentence: "{item} was produced by {values}."
  studio:
    relations: production company, company
    words: studio, company, production company
    phrase: from {value}
    sentence: "{item} is from {values}."
  country:
    relations: countries, country of origin, origin
    words: country, nationality, origin
    asked_by: where from, where made, where grown
  price:
    relations: prices, cost
    words: price, cost, costs, how much is, how much does
  length:
    relations: runtime, running time, play time, playing time, duration, pages, number of pages, page count, num pages
    words: how long, length, runtime, run time, running time, duration, minutes, pages
  year:
    relations: years, release date, release year, publication date, publication year, released
    words: >-
      year, years, when, decade, era, period, release date, old, how old, how recent, how new, publication date, what year, which year,
      when was, when did
    sentence: "{item} came out in {values}."
endings: s, es, e, ed, er, ers, or, ors, ing, ion, y, ies
# A column that holds only these values says whether an item has something, so its name is a want: "no caffeine", "in stock".
present: "yes, y, true, 1, x, low, medium, moderate, high, very high"
absent: "no, n, false, 0, none, zero"

# Questions that no relation answers. A sentence of the description may, if it has a phrase of `stated_by`.
aspects:
  tone:
    words: >-
      gory, gore, bloody, violent, violence, sad, happy, dark, depressing, uplifting, intense, disturbing, serious, light, tone,
      mood, emotional, suitable, appropriate
    nearest: genre
  plot: {words: "end, ends, ending, twist, die, dies, take place", nearest: description}
  awards:
    words: award, awards, oscar, oscars, prize, prizes, win, won, nominated
    stated_by: Award, Oscars, Prize, Golden Globe
  reception:
    words: good, worth, reviews, critics, popular, well received
    stated_by: reviews, critical acclaim, critically, critics, bestseller
    nearest: genre
  colour: {words: "black and white, in color, in colour", stated_by: "black-and-white, Technicolor"}

# Other words for a kind. They count only where the release has a value of one of these names.
synonyms:
  - comedy, funny, comedic, humor, humour, humorous, hilarious, laugh, something feel good, a feel good, lighthearted, cheer me up
  - horror, scary, spooky, creepy, frightening
  - romance, romantic, love story, love stories, date night
  - science fiction, sci fi, scifi, sf
  - animated, animation, cartoon
  - biography, biographical, biopic
  - historical, history
  - sports, sport
  - superhero, super hero, superheroes
  - mystery, whodunit
  - non fiction, nonfiction
  - live action
  - dystopian, dystopia
  - young adult, ya
  - family, family friendly, kid friendly, children, kids, for my kids, for our kids, for my children, for our children

# The words by which a description says what its item is. NOUN stands for the nouns above.
definition: '^.{0,150}?\b(?:is|was) an? (?P<kind>[^.;]{0,120}?) (?:NOUN)\b'
# Where a description may be cut, so that a quotation has whole sentences.
sentence_end: (?<=[a-z\d)"”]{2}[.!?])(?<!\bMrs\.)(?<!Bros\.)\s+(?=[A-Z"“])

# Where there are several wordings, they take turns.
replies:
  comma: [", "]
  pause: [", "]
  and: [" and "]
  or: [" or "]
  others: [others]
  title: ["{title}"]
  phrase: ["{relation} {value}"]
  sentence: ["{item}, {relation}: {values}."]
  topic: ["“{value}” in its description"]
  year: ["from {first}"]
  years: ["from {first} to {last}"]
  since: ["from {first} or later"]
  until: ["from {last} or earlier"]
  refused: ["not {want}"]
  without: ["without {value}"]
  no_topic: ["no mention of “{value}” in what I have on it"]
  reputed: ["named by people for {want} though not listed so"]
  offer: ["How about {item}?", "You could try {item}.", "I suggest {item}.", "Take a look at {item}."]
  fits: ["It fits: {wants}."]
  all_fit: ["They all fit: {wants}."]
  likeness: ["It has this in common with {liked}: {facts}."]
  loosened: ["I found nothing new that meets all of that, so I set this aside: {wants}."]
  nothing_left: [I have nothing left that fits.]
  ask: ["What are you in the mood for? Name a kind, a person, or a title that you liked."]
  ask_again:
    - I can suggest something, or tell you what I know about a title. What would you like?
    - Would you like a suggestion, or to hear about a title?
  decline:
    - I can't help with that. I can suggest a title, or tell you what I know about one.
    - I can't help with that, as I only know the titles in my catalogue. Would you like a suggestion?
  unread_wish: ["I can't search by that, so this is a guess."]
  unsure: ["I don't know that for certain."]
  welcome: ["You're welcome!", "Glad to help!"]
  enjoy: ["I hope you enjoy it!", "Enjoy!"]
  goodbye: [Goodbye!, "All right, goodbye!"]
  why: ["Here is why I would pick {item}."]
  no_reason: ["I know no fact that ties {item} to what you said. I go by what people recommended in conversations like this one."]
  description: ["Here is what I have on {item}: {text}"]
  no_description: ["I have no summary of {item} to give."]
  known: ["I do know this: {facts}."]
  confirmed: ["Yes, that is how I have {item} listed: {fact}."]
  not_listed: ["I can't confirm that from my list."]
  unconfirmed: ["I don't know whether that is so for {item}."]
  unknown_fact: ["I don't know that about {item}."]
  unknown_title: ["I don't have “{value}” in my catalogue."]
  unknown_item: ["I don't know that one. I can't find it in my catalogue."]
  which_item: ["Which title do you mean?", "Tell me the title, and I will say what I know."]
  no_experience: ["I'm a program, so I have no experiences or tastes of my own. I can tell you what I know about a title, or suggest one."]

# A generated sentence is said only if it consists of the phrases for its purpose and `any`, and has one of the former.
# They claim nothing about an item or about the bot's own life. xitem is the item offered.
harmless:
  any: >-
    ok, okay, well, oh, sure, then, so, hi, hello, hey, there, too, also, and, today, tonight, please, alright, yet, movie, movies, film,
    films, book, books, do you like, do you enjoy, do you prefer, are you looking for, are you interested in, are you into,
    are you in the mood for, would you like, to watch, to see, to read
  offer: >-
    how about xitem, what about xitem, have you seen xitem, have you ever seen xitem, did you see xitem, have you read xitem,
    have you tried xitem, have you heard of xitem, try xitem, you should try xitem, you could try xitem, check out xitem,
    you should check out xitem, you should watch xitem, you should see xitem, you might like xitem, you may like xitem,
    you might enjoy xitem, you may enjoy xitem, you might also like xitem, i think you would like xitem, i think you will like xitem,
    i think you might like xitem, i recommend xitem, i would recommend xitem, i suggest xitem, i would suggest xitem, maybe xitem
  ask: >-
    what kind of, what kinds of, what type of, what types of, what sort of, what genre of, what genre, what genres,
    what are you looking for, what do you like
  welcome: youre welcome, you are welcome, youre very welcome, no problem, my pleasure, glad i could help, glad to help, happy to help
  enjoy: enjoy, enjoy it, i hope you enjoy, i hope you enjoy it, hope you enjoy, hope you enjoy it, i hope you like it, hope you like it
  goodbye: >-
    have a good day, have a great day, have a nice day, have a good night, have a great night, have a good one, bye, goodbye, take care
