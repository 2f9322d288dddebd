# Sentences that dialogs.py composes. {film} is a film, {word} a genre, {kind} its plural, {mood} the genre in
# everyday words, {name} a person or a studio, {praise} a genre's praise.
genres:
  action:
    word: [action]
    kind: [action movies, action films, action flicks]
    mood: [an action movie, something with car chases and fights, something with explosions, some action]
    praise: [The action never lets up., The stunts are amazing.]
  adventure:
    word: [adventure]
    kind: [adventure movies, adventure films, adventures]
    mood: [an adventure movie, a big adventure, something with a treasure hunt]
    praise: [It is a great adventure., It is a fun ride.]
  animation:
    word: [animation, animated]
    kind: [animated movies, cartoons, animated films]
    mood: [an animated movie, a cartoon, something animated, some animation]
    praise: [The animation is beautiful., It is a lovely animated film.]
  comedy:
    word: [comedy, funny]
    kind: [comedies, funny movies, comedy films]
    mood: [a comedy, something funny, something to make me laugh, a funny movie, something light and silly, a good laugh, something to cheer me up]
    praise: [It is hilarious., I laughed the whole time., It is really funny.]
  crime:
    word: [crime]
    kind: [crime movies, gangster films, mob movies]
    mood: [a crime movie, a gangster movie, something about the mafia, a heist movie]
    praise: [It is a great crime story., It is a crime classic.]
  drama:
    word: [drama]
    kind: [dramas, serious movies, drama films]
    mood: [a drama, something moving, something serious, a sad movie, something that makes me cry]
    praise: [It is very moving., The acting is wonderful.]
  family:
    word: [family, kids]
    kind: [family movies, kids movies, family films]
    mood: [a family movie, something for my kids, something for the whole family, a movie for children, something my kids can watch]
    praise: [Kids love it., The whole family can enjoy it.]
  fantasy:
    word: [fantasy]
    kind: [fantasy movies, fantasy films]
    mood: [a fantasy movie, something with magic, something with wizards and dragons, a fairy tale]
    praise: [It is magical., The world it builds is wonderful.]
  horror:
    word: [horror, scary]
    kind: [horror movies, scary movies, horror films]
    mood: [a horror movie, something scary, something creepy, a scary movie, something spooky]
    praise: [It is really scary., It kept me up all night., It is very creepy.]
  musical:
    word: [musical]
    kind: [musicals, musical films]
    mood: [a musical, something with singing and dancing, something with good songs]
    praise: [The songs are great., You will be singing along.]
  romance:
    word: [romance, romantic]
    kind: [romantic movies, love stories, romance films]
    mood: [a romance, something romantic, a love story, something for date night]
    praise: [It is a lovely love story., It is very romantic.]
  romcom:
    word: [rom com]
    kind: [romantic comedies, rom coms, chick flicks]
    mood: [a romantic comedy, a rom com, a chick flick]
    praise: [It is sweet and funny., It is very charming.]
  scifi:
    word: [sci-fi, science fiction]
    kind: [sci-fi movies, science fiction films, sci fi]
    mood: [a sci-fi movie, some science fiction, something set in space, something with aliens or robots]
    praise: [It is great science fiction., The effects are stunning.]
  superhero:
    word: [superhero]
    kind: [superhero movies, comic book movies, superhero films]
    mood: [a superhero movie, a comic book movie, something with superheroes]
    praise: [It is a great superhero story., The heroes are a lot of fun.]
  thriller:
    word: [thriller, suspense]
    kind: [thrillers, suspense movies, mysteries]
    mood: [a thriller, something suspenseful, a mystery, something with a twist]
    praise: [It keeps you guessing., The suspense is intense.]
  war:
    word: [war]
    kind: [war movies, war films]
    mood: [a war movie, something about soldiers, a war film]
    praise: [It is a powerful war film., The battle scenes are intense.]
  western:
    word: [western]
    kind: [westerns, cowboy movies]
    mood: [a western, something with cowboys, something set in the old west]
    praise: [It is a classic western., It is one of the best westerns.]

seeker:
  hello: [Hi, Hello!, Hey there, "Hi, how are you?", Good evening, Can you recommend a movie?, I need a movie for tonight., "Hello, what should I watch?", hello, hi there, Recommend me something.]
  aside: ["What's the weather like?", Who are you?, Tell me a joke., What time is it?, Can you help me with my homework?, What can you do?, Do you like pizza?]
  opener: ["", "", "", "", "Hi! ", "Hello. ", "Hey, "]
  genre:
    - I like {kind}.
    - I love {kind}. Any suggestions?
    - Do you know any good {kind}?
    - I'm looking for {mood}.
    - I want {mood} for tonight.
    - Can you recommend {mood}?
    - I'm in the mood for {mood}.
    - "{mood} please"
    - "{word}"
    - "{kind}"
    - I need {mood}.
    - Any good {word} movies?
    - What is a good {word} film to watch?
    - "{mood} for the weekend"
  film:
    - I loved {film}. Anything similar?
    - I really liked {film}.
    - Can you recommend something like {film}?
    - My favorite movie is {film}.
    - I just watched {film} and it was great.
    - Have you seen {film}? I think it is great.
    - I enjoyed {film}, what should I see next?
    - I like {kind} like {film}.
  name:
    - I'm a big fan of {name}.
    - Do you know any good {name} movies?
    - I love {name}. What should I watch?
    - Anything from {name}?
    - I like {name} a lot.
  dislike:
    - I hated {film}.
    - I hated {film}
    - I really hate {film}.
    - I didn't like {film}.
    - "{film} was terrible."
    - I found {film} boring.
    - I can't stand {kind}.
    - I don't like {kind}.
    - No {kind} please.
  instead: ["I prefer {kind}.", "I'd rather see {mood}.", "I like {kind} better.", "But I loved {film}.", "How about {mood}?"]
  seen_liked: [I saw that one and loved it. Anything else?, I've seen it. It was great!, "Oh, I love {film}! What else?", That one is a favorite of mine. Any others?, Seen it already., I have already seen that.]
  seen_disliked: [I saw it and didn't like it., I hated that one., "{film} was not for me.", That one bored me.]
  more: [I haven't seen that. Do you have another?, Sounds good. One more?, What else do you have?, Any other ideas?, Something else please., "No, another one"]
  question: [Is it good?, Have you seen it?, Did you like it?, Why that one?]
  plot: [What is it about?, Who is in it?, Tell me more about it., How long is it?]
  thanks: [ok, bye, thanks, "thanks, goodbye", "Okay, cool", "Thanks, I will watch it tonight.", Sounds great. Thank you!, "Perfect, thanks for the help. Bye!", I'll check it out. Goodbye!, Thank you!, "Great, bye"]

recommender:
  ask: [Hello! Which kind of movies do you like best?, Hi! What are you in the mood for?, Hi there! Tell me a movie that you enjoyed., Happy to help. Which genre do you like?]
  aside: [I only know about movies. What kind do you like?, I'm here to help you pick a movie. What are you in the mood for?]
  plot: ["I won't spoil it. {praise}", "It is best to go in knowing nothing. {praise}"]
  ask_instead: [Sorry to hear that. What do you like instead?, Got it. Which genre do you prefer?]
  genre: ["Have you seen {film}? {praise}", "You should try {film}. {praise}", "I recommend {film}. {praise}", "How about {film}?", "{film} is a good one. {praise}"]
  film: ["Then you will like {film}. {praise}", "Good choice! Have you seen {film}?", "In that case try {film}. {praise}", "I think you would enjoy {film}."]
  name: ["Then you have to see {film}.", "Have you seen {film}?", "You can't go wrong with {film}."]
  instead: ["No problem. Try {film} instead. {praise}", "Fair enough. How about {film}?", "Then {film} may suit you better."]
  another: ["Another good one is {film}. {praise}", "You might also like {film}.", "There is also {film}. {praise}", "I also enjoyed {film}."]
  answer: ["I have seen it twice. {praise}", "I loved it. {praise}", "It is one of my favorites. {praise}"]
  bye: [You're welcome. Enjoy the movie!, Glad I could help. Goodbye!, Have a great movie night!, I hope you like it. Bye!]
