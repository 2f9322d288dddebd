"""Writes the sample graph as N-Triples, in files named like DBpedia's dumps."""

from collections import defaultdict

from sample_source.films import read_films, read_yaml

TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
DATE = "<http://www.w3.org/2001/XMLSchema#date>"
PRODUCERS = {
    "Marvel Studios",
    "Pixar",
    "Studio Ghibli",
    "Touchstone Pictures",
    "Hollywood Pictures",
    "Walt Disney Pictures",
}


def resource(page: str) -> str:
    return f"<http://dbpedia.org/resource/{page.replace(' ', '_')}>"


def ontology(name: str) -> str:
    return f"<http://dbpedia.org/ontology/{name}>"


class Dumps:
    def __init__(self) -> None:
        self.lines: dict[str, set[str]] = defaultdict(set)

    def add(self, dump: str, page: str, predicate: str, term: str) -> None:
        self.lines[dump].add(f"{resource(page)} {predicate} {term} .\n")

    def declare(self, page: str, kind: str) -> None:
        self.add("labels", page, LABEL, f'"{page}"@en')
        self.add("instance_types", page, TYPE, ontology(kind))

    def relate(self, page: str, predicate: str, other: str, kind: str) -> None:
        self.add("mappingbased_objects", page, ontology(predicate), resource(other))
        self.declare(other, kind)


def graph_files() -> dict[str, str]:
    facts, dumps = read_yaml("graph.yaml"), Dumps()
    for film in read_films():
        dumps.declare(film.page, "Film")
        dumps.add("mappingbased_literals", film.page, ontology("releaseDate"), f'"{film.released}"^^{DATE}')
        for genre in film.genres:
            dumps.relate(film.page, "genre", facts["genres"][genre], "Genre")
        for director in film.directors:
            dumps.relate(film.page, "director", director, "Person")
        for star in film.stars:
            dumps.relate(film.page, "starring", star, "Person")
        if film.studio:
            studio_role = "productionCompany" if film.studio in PRODUCERS else "distributor"
            dumps.relate(film.page, studio_role, film.studio, "Company")
    for page, kind, predicate, maker, adaptation in facts["namesakes"]:
        dumps.declare(page, kind)
        dumps.relate(page, predicate, maker, "Company" if predicate == "developer" else "Person")
        if adaptation:
            dumps.relate(adaptation, "basedOn", page, kind)
    for alias, page in facts["redirects"].items():
        dumps.add("redirects", alias, ontology("wikiPageRedirects"), resource(page))
    return {f"graph/{dump}.nt": "".join(sorted(lines)) for dump, lines in dumps.lines.items()}
