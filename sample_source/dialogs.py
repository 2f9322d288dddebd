"""Composes the sample's recommendation dialogs, in ReDial's layout."""

import csv
import io
import json
import random
from collections import Counter
from typing import Any

from sample_source.films import Film, plain_name, read_films, read_yaml

TRAIN_DIALOGS, TEST_DIALOGS = 640, 60
SEEKER, RECOMMENDER = 1, 2
FIRST_ITEM_ID = 101
LIKED, DISLIKED = 1, 0


class Catalogue:
    def __init__(self) -> None:
        facts = read_yaml("graph.yaml")
        unlinked = [Film(title, str(year), (genre,)) for title, year, genre in facts["catalogue_only"]]
        self.films = sorted(read_films() + unlinked, key=lambda film: film.page)
        self.ids = {film: str(number) for number, film in enumerate(self.films, FIRST_ITEM_ID)}
        self.names = {
            film: facts["catalogue_names"].get(film.page, f"{plain_name(film.page)} ({film.released[:4]})")
            for film in self.films
        }
        credits = Counter(name for film in self.films for name in credited(film))
        self.known_names = sorted(name for name, films in credits.items() if films >= 2)


def credited(film: Film) -> set[str]:
    """The people of a film, and its studio if that is one that people ask for."""
    return {*film.directors, *film.stars} | ({film.studio} & {"Pixar", "Marvel Studios", "Studio Ghibli"})


class Dialog:
    """One conversation: the seeker states a taste, and the recommender names films that fit it."""

    def __init__(self, catalogue: Catalogue, lines: dict[str, Any], rng: random.Random) -> None:
        self.catalogue, self.lines, self.rng = catalogue, lines, rng
        self.messages: list[dict[str, Any]] = []
        self.named: set[Film] = set()
        self.marked: list[Film] = []
        self.opinions: dict[Film, int] = {}
        self.genre = rng.choice(rng.choice(catalogue.films).genres)
        self.name = ""

    def pick(self, genre: str, name: str = "") -> Film:
        """A film not yet named: one of `name` while there is one, otherwise one of the genre."""
        fresh = [film for film in self.catalogue.films if film not in self.named]
        fitting = [film for film in fresh if name in credited(film)]
        fitting = fitting or [film for film in fresh if genre in film.genres] or fresh
        return self.rng.choices(fitting, [4 if film.genres[0] == genre else 1 for film in fitting])[0]

    def sentence(self, role: str, act: str, film: Film, genre: str, opinion: int | None = None) -> str:
        template = self.rng.choice(self.lines[role][act])
        reference = f"@{self.catalogue.ids[film]}"
        if "{film}" in template:
            self.named.add(film)
            if (
                role == "seeker"
                and film not in self.marked
                and " " in plain_name(film.page)
                and self.chance(0.3)
            ):
                reference = self.typed(film.page)
            elif film not in self.marked:
                self.marked.append(film)
        if opinion is not None and film in self.marked:
            self.opinions[film] = opinion
        words = {slot: self.rng.choice(choices) for slot, choices in self.lines["genres"][genre].items()}
        return template.format(film=reference, name=self.typed(self.name), **words)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def typed(self, page: str) -> str:
        return plain_name(page).lower() if self.chance(0.25) else plain_name(page)

    def send(self, sender: int, *sentences: str) -> None:
        self.messages.append({"senderWorkerId": sender, "text": " ".join(sentences)})

    def say(self, sender: int, act: str) -> None:
        self.send(sender, self.rng.choice(self.lines["seeker" if sender == SEEKER else "recommender"][act]))

    def wish(self, act: str) -> str:
        return self.sentence("seeker", act, self.pick(self.genre), self.genre, LIKED)

    def recommend(self, act: str) -> Film:
        film = self.pick(self.genre, self.name)
        if self.genre not in film.genres:
            self.genre = film.genres[0]
        self.send(RECOMMENDER, self.sentence("recommender", act, film, self.genre))
        return film

    def state_dislike(self) -> None:
        other = self.rng.choice([film for film in self.catalogue.films if self.genre not in film.genres])
        complaint = self.sentence("seeker", "dislike", other, other.genres[0], DISLIKED)
        if self.chance(0.65):
            self.send(SEEKER, complaint)
            self.say(RECOMMENDER, "ask_instead")
            self.send(SEEKER, self.wish("instead"))
        else:
            self.send(SEEKER, complaint, self.wish("instead"))

    def open(self) -> Film:
        greeted = self.chance(0.28)
        if greeted:
            opening, answer = ("aside", "aside") if self.chance(0.3) else ("hello", "ask")
            self.say(SEEKER, opening)
            self.say(RECOMMENDER, answer)
        act = self.rng.choices(["genre", "film", "name", "instead"], [36, 25, 17, 22])[0]
        if act == "name":
            self.name = self.rng.choice(self.catalogue.known_names)
        if act == "instead":
            self.state_dislike()
        else:
            self.send(
                SEEKER, ("" if greeted else self.rng.choice(self.lines["seeker"]["opener"])) + self.wish(act)
            )
        return self.recommend(act)

    def follow_up(self, film: Film) -> Film:
        act = self.rng.choices(["seen_liked", "more", "seen_disliked", "genre"], [35, 35, 15, 15])[0]
        if act in ("seen_liked", "more"):
            self.send(
                SEEKER, self.sentence("seeker", act, film, self.genre, LIKED if act == "seen_liked" else None)
            )
            return self.recommend("another")
        self.name = ""
        self.genre = self.rng.choice([genre for genre in self.lines["genres"] if genre not in film.genres])
        if act == "genre":
            self.send(SEEKER, self.wish("genre"))
            return self.recommend("genre")
        self.send(SEEKER, self.sentence("seeker", act, film, self.genre, DISLIKED), self.wish("instead"))
        return self.recommend("instead")

    def compose(self, dialog_id: int) -> dict[str, Any]:
        film = self.open()
        for _ in range(self.rng.choice([0, 1, 1, 1, 2])):
            film = self.follow_up(film)
        if self.chance(0.25):
            question, answer = self.rng.choice([("question", "answer"), ("plot", "plot")])
            self.say(SEEKER, question)
            self.send(RECOMMENDER, self.sentence("recommender", answer, film, self.genre))
        if self.chance(0.4):
            self.say(SEEKER, "thanks")
            self.say(RECOMMENDER, "bye")
        ids = self.catalogue.ids
        return {
            "conversationId": str(dialog_id),
            "initiatorWorkerId": SEEKER,
            "respondentWorkerId": RECOMMENDER,
            "messages": self.messages,
            "movieMentions": {ids[film]: self.catalogue.names[film] for film in self.marked},
            # ReDial writes an empty form as [].
            "initiatorQuestions": {
                ids[film]: {"seen": 1, "liked": liked} for film, liked in self.opinions.items()
            }
            or [],
            "respondentQuestions": [],
        }


def catalogue_csv(catalogue: Catalogue, dialogs: list[dict[str, Any]]) -> str:
    mentions = Counter(item_id for dialog in dialogs for item_id in dialog["movieMentions"])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["movieId", "movieName", "nbMentions"])
    writer.writerows(
        [item_id, catalogue.names[film], mentions[item_id]] for film, item_id in catalogue.ids.items()
    )
    return text.getvalue()


def json_lines(dialogs: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(dialog, ensure_ascii=False, separators=(",", ":")) + "\n" for dialog in dialogs)


def dialog_files() -> dict[str, str]:
    catalogue, lines, rng = Catalogue(), read_yaml("dialog_lines.yaml"), random.Random(0)
    dialogs = [Dialog(catalogue, lines, rng).compose(1001 + n) for n in range(TRAIN_DIALOGS + TEST_DIALOGS)]
    return {
        "dialogs/train_data.jsonl": json_lines(dialogs[:TRAIN_DIALOGS]),
        "dialogs/test_data.jsonl": json_lines(dialogs[TRAIN_DIALOGS:]),
        "dialogs/movies_with_mentions.csv": catalogue_csv(catalogue, dialogs),
    }
