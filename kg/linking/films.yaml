# What the linker knows about films in DBpedia. Model-written; docs/parameters.md explains each key.
namespace: http://dbpedia.org/resource/
language: en
label_predicates: [rdfs:label]
# A category such as "1994 films" gives a year, as a date does.
year_predicates: [dbo:releaseDate, dct:subject]

items:
  types: [dbo:Film, schema:Movie]
  qualifiers: film, American film, TV film, movie
  predicates: [dbo:director, dbo:starring, dbo:cinematography, dbo:editing, dbo:musicComposer, dbo:distributor]
related:
  types: [dbo:TelevisionShow, dbo:TelevisionEpisode, dbo:Anime, dbo:Cartoon, dbo:HollywoodCartoon]
  qualifiers: serial, miniseries, TV series, TV special
  predicates: [dbo:network]
series:
  qualifiers: film series, franchise, trilogy
foreign:
  qualifiers: novel, book, comics, manga, play, musical, soundtrack, score, album, song, game, pinball, character
  predicates:
    [dbo:author, dbo:artist, dbo:musicalArtist, dbo:recordLabel, dbo:publisher, dbo:developer, dbo:computingPlatform,
     dbo:occupation, dbo:birthPlace, dbo:relative, dbo:isPartOf, dbo:timeZone, dbo:wikiPageDisambiguates]
hint_predicates: [dbo:country, dbo:language]
vague_types: [owl:Thing, dbo:Work, schema:CreativeWork]

groups:
  - kind: person
    people: true
    predicates:
      [dbo:starring, dbo:director, dbo:writer, dbo:producer, dbo:musicComposer, dbo:narrator, dbo:author,
       dbo:cinematography, dbo:editing, dbo:executiveProducer, dbo:composer, dbo:relative]
  - kind: studio
    predicates: [dbo:distributor, dbo:productionCompany, dbo:company, dbo:network]
    suffixes: Pictures, Studios, Studio, Films, Entertainment, Productions, Animation, Company, Inc
neighbour_predicates: [dbo:basedOn, dbo:subsequentWork, dbo:previousWork, dbo:genre]

nouns: movie, movies, film, films, flick, flicks, genre, genres, ones, series, stuff, type, fan
title_cues: seen, saw, see, watch, watched, watching, called, liked, loved, enjoyed, recommend, suggest, like, love
wishes: something, anything

aliases:
  genre:
    - {iris: [dbr:Action_film, dbr:Action_fiction], names: "action, actions"}
    - {iris: [dbr:Adventure_film, dbr:Adventure_fiction], names: "adventure, adventures", adjectives: adventurous}
    - {iris: [dbr:Animation], names: "animation, animations, animated"}
    - {iris: [dbr:Cartoon, dbr:Animated_cartoon, dbr:Animation], names: "cartoon, cartoons"}
    - {iris: [dbr:Anime], names: "anime, animes"}
    - iris: [dbr:Biographical_film, dbr:Biography]
      names: biopic, biopics, biography, biographies, biographical
    - {iris: [dbr:Black_comedy], names: "black comedy, black comedies, dark comedy, dark comedies, dark humor"}
    - iris: ["dbr:Children's_film", dbr:Family_film]
      names: family friendly, kid friendly
      adjectives: family, kid, kids, children, children's
    - iris: [dbr:Comedy_film, dbr:Comedy]
      names: comedy, comedies, comedys
      adjectives: funny, comedic, humorous, hilarious
    - {iris: [dbr:Comedy-drama], names: "dramedy, dramedies"}
    - {iris: [dbr:Crime_film, dbr:Crime_fiction], names: crime, adjectives: "gangster, mob, mafia, heist"}
    - {iris: [dbr:Disaster_film], adjectives: disaster}
    - {iris: [dbr:Documentary_film, dbr:Documentary], names: "documentary, documentaries"}
    - {iris: ["dbr:Drama_(film_and_television)", dbr:Drama], names: "drama, dramas", adjectives: dramatic}
    - {iris: [dbr:Fantasy_film, dbr:Fantasy], names: "fantasy, fantasies"}
    - {iris: [dbr:Film_noir], names: "film noir, noir, noirs"}
    - iris: [dbr:Historical_period_drama, dbr:Historical_drama, dbr:Historical_fiction]
      names: historical, period piece, period pieces, period drama, period dramas
      adjectives: history, period
    - iris: [dbr:Horror_film, dbr:Horror_fiction]
      names: horror, horrors
      adjectives: scary, spooky, creepy, terror
    - {iris: [dbr:Independent_film, dbr:Independent_films], names: "indie, indies", adjectives: independent}
    - {iris: [dbr:Martial_arts_film, dbr:Martial_arts], names: martial arts, adjectives: "kung fu, karate"}
    - {iris: [dbr:Mockumentary], names: "mockumentary, mockumentaries"}
    - {iris: [dbr:Musical_film, dbr:Musical_theatre], names: "musical, musicals"}
    - {iris: [dbr:Mystery_film, dbr:Mystery_fiction], names: "mystery, mysteries, whodunit, whodunnit"}
    - {iris: [dbr:Parody_film, dbr:Parody], names: "parody, parodies, spoof, spoofs"}
    - {iris: [dbr:Psychological_horror], names: psychological horror}
    - {iris: [dbr:Psychological_thriller], names: "psychological thriller, psychological thrillers"}
    - iris: [dbr:Romance_film]
      names: romance, romances, love stories
      adjectives: romantic
    - iris: [dbr:Romantic_comedy, dbr:Romantic_comedy_film]
      names: romantic comedy, romantic comedies, rom com, rom coms
    - {iris: [dbr:Chick_flick, dbr:Romance_film], names: "chick flick, chick flicks"}
    - {iris: [dbr:Satire], names: "satire, satires, satirical"}
    - iris: [dbr:Science_fiction_film, dbr:Science_fiction]
      names: science fiction, sci fi, sci fis, sci fy, syfy
    - {iris: [dbr:Silent_film], adjectives: silent}
    - {iris: [dbr:Slapstick], names: slapstick}
    - {iris: [dbr:Slasher_film], names: "slasher, slashers"}
    - {iris: [dbr:Sports_film], adjectives: "sport, sports"}
    - {iris: [dbr:Spy_film, dbr:Spy_fiction], names: espionage, adjectives: spy}
    - {iris: [dbr:Stand-up_comedy], names: stand up comedy}
    - iris: [dbr:Superhero_film, dbr:Superhero_fiction]
      names: super hero, super heroes, super heros
      adjectives: comic book
    - {iris: [dbr:Supernatural_fiction], names: supernatural, adjectives: paranormal}
    - {iris: [dbr:Suspense, dbr:Thriller_film], names: "suspense, suspenseful"}
    - {iris: [dbr:Teen_film], adjectives: "teen, teenage"}
    - {iris: [dbr:Thriller_film, "dbr:Thriller_(genre)"], names: "thriller, thrillers", adjectives: thrilling}
    - {iris: [dbr:War_film], adjectives: "war, military"}
    - {iris: ["dbr:Western_(genre)", dbr:Western_film], names: "western, westerns", adjectives: cowboy}
    - {iris: [dbr:Zombie_film], adjectives: zombie}
  studio:
    - {iris: [dbr:Walt_Disney_Pictures, dbr:The_Walt_Disney_Company], names: "Disney, Walt Disney"}
    - {iris: [dbr:Marvel_Studios, dbr:Marvel_Entertainment], names: "Marvel, MCU"}
    - {iris: [dbr:DC_Films, dbr:DC_Entertainment, dbr:DC_Comics], names: "DC, DC Comics, DCEU"}
    - {iris: [dbr:Pixar], names: Pixar}
    - {iris: [dbr:DreamWorks_Animation, dbr:DreamWorks], names: DreamWorks}
    - {iris: [dbr:Studio_Ghibli], names: "Ghibli, Studio Ghibli"}
    - {iris: [dbr:Warner_Bros.], names: "Warner Bros, Warner Brothers"}
    - {iris: [dbr:Netflix], names: Netflix}
  person:
    - {iris: [dbr:Dwayne_Johnson], names: The Rock}
    - {iris: [dbr:Jennifer_Lopez], names: J Lo}
