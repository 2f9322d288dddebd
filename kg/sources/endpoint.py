"""Fetches from a SPARQL endpoint the part of its graph that the linker and the adjacency read.

The links and the adjacency are the same as from a dump of the graph, as long as:
- endpoint_hops is more than build_adjacency.hops, and endpoint_backward holds build_adjacency.backward;
- the adjacency uses no predicate in endpoint_skip and no label outside endpoint_language;
- in a large graph, each candidate has an item type or predicate, or is spelt like its title;
- the endpoint spells an IRI in one way, or in that way and the stored one.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import compress, count
from pathlib import Path

import pyarrow as pa
import pyoxigraph as ox

from dialoom.core.errors import InputError
from kg.iri import DBO, RDF_TYPE, expand_iri, iri_label, normalise_iri
from kg.linking.domain import Domain
from kg.linking.spellings import candidate_iris, candidate_labels, matching_names
from kg.sources.client import Client, Row, TooHeavyError, WholeAnswers
from kg.sources.lines import BAD_SYNTAX, Imported, Tally
from kg.sources.settings import GraphSettings
from kg.sources.store import PARTS_FOLDER, Triple, note_catalogue, sorted_table, write_triples

# Nothing reads about a class, and the namesakes that matter are candidates in their own right.
_NOT_FOLLOWED = (RDF_TYPE, DBO + "wikiPageDisambiguates")
# The linker reads the other names of the candidates and of their neighbours.
_HOPS_WITH_ALIASES = 2
_SUBJECTS_PER_PART = 5000
_EVERY_SUBJECT = "{ SELECT DISTINCT ?s WHERE { ?s ?any ?value } }"


def import_endpoint(
    catalogue: pa.Table,
    domain: Domain,
    folder: Path,
    settings: GraphSettings,
    cache: Path,
    chosen: Iterable[str] = (),
    on_progress: Callable[[int, int | None], None] = lambda done, total: None,
) -> Imported:
    """Write the triples around the catalogue's candidates under `folder`. `chosen` IRIs are candidates too."""
    if not settings.endpoint:
        raise InputError("No endpoint is set. Give its URL as import_graph.endpoint.")
    queries = count(1)
    answers = WholeAnswers(
        Client(settings.endpoint, settings, cache), lambda: on_progress(next(queries), None)
    )
    crawl = _Crawl(answers, domain, settings, folder)

    frontier = crawl.candidates(catalogue) | set(chosen)
    for hop in range(settings.endpoint_hops):
        frontier = crawl.visit(frontier, with_aliases=hop < _HOPS_WITH_ALIASES) | set(domain.fixed_iris)
    crawl.visit(frontier, names_only=True)
    if not crawl.tally.kept:
        raise InputError(
            f"{settings.endpoint}: has none of the catalogue's items. "
            "Check the URL, and that the domain file's namespace and types are this graph's."
        )
    note_catalogue(folder, catalogue)
    return Imported(settings.endpoint, "SPARQL", crawl.tally, crawl.note)


class _Crawl:
    """Nodes are held as the endpoint spells them, since only that spelling finds them again."""

    def __init__(self, answers: WholeAnswers, domain: Domain, settings: GraphSettings, folder: Path) -> None:
        self.answers, self.domain, self.folder = answers, domain, folder
        self.backward = [expand_iri(name) for name in settings.endpoint_backward]
        self.list_all = settings.endpoint_list_all
        self.language = settings.endpoint_language
        in_language = f'LANG(?o) = "" || LANG(?o) = "mul" || LANGMATCHES(LANG(?o), "{self.language}")'
        self.in_language = f"FILTER(!isLiteral(?o) || {in_language})"
        self.not_skipped = _not_skipped(settings.endpoint_skip, domain.predicates)
        self.visited: set[str] = set()
        self.tally, self.note = Tally(), ""
        self.part_numbers = count()

    def candidates(self, catalogue: pa.Table) -> set[str]:
        """The nodes whose name fits a title. Of a large graph, only the works' names can be listed."""
        if self.answers.at_most(self.list_all, "?s", "?s ?p ?o ."):
            with suppress(TooHeavyError):
                return self._fitting([_EVERY_SUBJECT], catalogue)
        try:
            return self._fitting(self._works(), catalogue) | self._guesses(catalogue)
        except TooHeavyError:
            self.note = "would not list its works, so only the titles' usual spellings were tried"
            return self._guesses(catalogue)

    def _fitting(self, patterns: list[str], catalogue: pa.Table) -> set[str]:
        names = [name for pattern in patterns for name in self._names(pattern)]
        return {iri for iri, _ in compress(names, matching_names([name for _, name in names], catalogue))}

    def visit(self, nodes: set[str], with_aliases: bool = False, names_only: bool = False) -> set[str]:
        """Store the nodes' triples, and those of the nodes they redirect to. Return their neighbours."""
        redirect = self.domain.redirect_predicate
        naming = _with_predicates([*self.domain.label_predicates, redirect]) + self.in_language
        outgoing = naming if names_only else f"?s ?p ?o . {self.in_language} {self.not_skipped}"
        neighbours: set[str] = set()
        while fresh := self._not_visited(nodes):
            self.visited.update(fresh)
            nodes = set()
            for start in range(0, len(fresh), _SUBJECTS_PER_PART):
                terms = _terms(fresh[start : start + _SUBJECTS_PER_PART])
                rows = self._triples("?s", terms, outgoing)
                for row in rows:
                    if row["o"].type == "uri" and row["p"].value not in _NOT_FOLLOWED:
                        (nodes if row["p"].value == redirect else neighbours).add(row["o"].value)
                if with_aliases:
                    aliases = self._triples("?o", terms, _with_predicates([redirect]))
                    rows += self._triples("?s", _terms(row["s"].value for row in aliases), naming)
                if self.backward and not names_only:
                    incoming = self._triples("?o", terms, _with_predicates(self.backward))
                    neighbours.update(row["s"].value for row in incoming)
                    rows += incoming
                self._store(rows)
        return neighbours

    def _not_visited(self, nodes: set[str]) -> list[str]:
        """In the endpoint's spelling and in the stored one."""
        return sorted((nodes | set(map(normalise_iri, nodes))) - self.visited)

    def _guesses(self, catalogue: pa.Table) -> set[str]:
        """The nodes whose IRI or label is one that a wiki would give to an item."""
        items = [(item["title"], item["year"], self.domain) for item in catalogue.to_pylist()]
        iris = {iri for item in items for iri in candidate_iris(*item)}
        labels = sorted({label for item in items for label in candidate_labels(*item)})
        literals = [
            str(ox.Literal(label, language=tag)) for label in labels for tag in (self.language, "mul", None)
        ]
        rows = self.answers.select_each("?s", "?s", _terms(iris), "?s ?p ?o .")
        for predicate in _terms(self.domain.label_predicates):
            rows += self.answers.select_each("?s", "?o", literals, f"?s {predicate} ?o .")
        return {row["s"].value for row in rows}

    def _works(self) -> list[str]:
        """Patterns for everything that may be an item, and for the pages that redirect to those."""
        kinds = self.domain.items, self.domain.related
        typed = _terms([self.domain.type_predicate])[0]
        signs = [f"{{ ?work {typed} {name} }}" for kind in kinds for name in _terms(kind.types)]
        signs += [f"{{ ?work {name} ?value }}" for kind in kinds for name in _terms(kind.predicates)]
        if not signs:
            return []
        works = f"{{ SELECT DISTINCT ?work WHERE {{ {' UNION '.join(signs)} }} }}"
        redirect = _terms([self.domain.redirect_predicate])[0]
        return [works.replace("?work ", "?s "), f"{works} ?s {redirect} ?work ."]

    def _names(self, nodes: str) -> list[tuple[str, str]]:
        """Each IRI of the pattern's ?s, with the name that it spells and with its labels."""
        nodes += " FILTER(isIRI(?s))"
        names = [(row["s"].value, iri_label(row["s"].value)) for row in self.answers.select("?s", nodes)]
        for predicate in _terms(self.domain.label_predicates):
            rows = self.answers.select("?s ?o", f"{nodes} ?s {predicate} ?o . {self.in_language}")
            names += [(row["s"].value, row["o"].value) for row in rows]
        return names

    def _triples(self, key: str, terms: list[str], pattern: str) -> list[Row]:
        return self.answers.select_each(
            "?s ?p ?o", key, terms, f"{pattern} FILTER(!isBlank(?s) && !isBlank(?o))"
        )

    def _store(self, rows: list[Row]) -> None:
        triples: set[Triple] = set()
        for row in sorted(rows, key=lambda row: [row[name].value for name in "spo"]):
            iris = [row[name].value for name in "spo" if row[name].type == "uri"]
            if not all(map(_is_iri, iris)):
                self.tally.drop(BAD_SYNTAX, 0, f"invalid IRI: {' '.join(iris)[:200]!r}")
                continue
            subject, predicate, *linked = map(normalise_iri, iris)
            language = row["o"].language and row["o"].language.lower()
            triples.add((subject, predicate, linked[0] if linked else row["o"].value, not linked, language))
        self.tally.kept += len(triples)
        path = self.folder / PARTS_FOLDER / f"endpoint-{next(self.part_numbers):05}.parquet"
        write_triples(sorted_table(triples), path)


def _is_iri(text: str) -> bool:
    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True


def _terms(iris: Iterable[str]) -> list[str]:
    """IRIs in SPARQL's syntax. An invalid one is left out: it could end the term and become query text."""
    return [f"<{iri}>" for iri in sorted(set(iris)) if _is_iri(iri)]


def _with_predicates(predicates: list[str]) -> str:
    return f"VALUES ?p {{ {' '.join(_terms(predicates))} }} ?s ?p ?o . "


def _not_skipped(patterns: Iterable[str], needed: Collection[str]) -> str:
    """A filter that leaves out the patterns' predicates, except those that the linker needs."""
    conditions = []
    for pattern in patterns:
        iri = expand_iri(pattern)
        if iri.endswith("*"):
            spared = [
                f" || ?p = {term}" for term in _terms(name for name in needed if name.startswith(iri[:-1]))
            ]
            conditions.append(f"FILTER(!STRSTARTS(STR(?p), {ox.Literal(iri[:-1])}){''.join(spared)})")
        elif iri not in needed:
            conditions += [f"FILTER(?p != {term})" for term in _terms([iri])]
    return " ".join(conditions)
