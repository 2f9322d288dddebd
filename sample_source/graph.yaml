# What the sample graph holds besides films.csv. Names are English Wikipedia page titles, as in DBpedia.
genres:
  action: Action film
  adventure: Adventure film
  animation: Animation
  comedy: Comedy film
  crime: Crime film
  drama: Drama (film and television)
  family: Children's film
  fantasy: Fantasy film
  horror: Horror film
  musical: Musical film
  romance: Romance film
  romcom: Romantic comedy
  scifi: Science fiction film
  superhero: Superhero film
  thriller: Thriller film
  war: War film
  western: Western (genre)

# Works that share a film's title: [page, class, predicate, maker, the film based on it].
namesakes:
  - [The Shining (novel), Book, author, Stephen King, The Shining (film)]
  - [It (novel), Book, author, Stephen King, It (2017 film)]
  - [The Green Mile (novel), Book, author, Stephen King, The Green Mile (film)]
  - [Dune (novel), Book, author, Frank Herbert, Dune (2021 film)]
  - [Jaws (novel), Book, author, Peter Benchley, Jaws (film)]
  - [Jurassic Park (novel), Book, author, Michael Crichton, Jurassic Park (film)]
  - [The Godfather (novel), Book, author, Mario Puzo, The Godfather]
  - [Gone Girl (novel), Book, author, Gillian Flynn, Gone Girl (film)]
  - [Harry Potter and the Prisoner of Azkaban, Book, author, J. K. Rowling, Harry Potter and the Prisoner of Azkaban (film)]
  - [Interstellar (soundtrack), Album, artist, Hans Zimmer, null]
  - [Blade Runner (soundtrack), Album, artist, Vangelis, null]
  - [Blade Runner (1997 video game), VideoGame, developer, Westwood Studios, null]
  - [Fargo (TV series), TelevisionShow, creator, Noah Hawley, null]

redirects:
  Se7en: Seven (1995 film)
  "Star Wars Episode IV: A New Hope": Star Wars (film)
  Terminator 2: "Terminator 2: Judgment Day"
  Ghost Busters: Ghostbusters
  Shawshank Redemption: The Shawshank Redemption
  Indiana Jones and the Raiders of the Lost Ark: Raiders of the Lost Ark
  Pixar Animation Studios: Pixar
  Warner Brothers: Warner Bros.
  Rom-com: Romantic comedy

# Films that are in the catalogue and the dialogs, but left out of the graph.
catalogue_only:
  - [Paddington 2, 2017, family]
  - [The Babadook, 2014, horror]
  - [Game Night, 2018, comedy]
  - [Knives Out, 2019, thriller]
  - [Tombstone, 1993, western]

# Catalogue names that differ from "Title (year)", as some in ReDial do.
catalogue_names:
  Seven (1995 film): Se7en (1995)
  Goodfellas: GoodFellas  (1990)
  Jumanji: Jumanji
  Dune (1984 film): Dune
  Ghostbusters: Ghostbusters  (1984)
