"""Reads the domain file, which the linker and the SPARQL source both follow."""

from pathlib import Path

from dialoom.core.yaml_files import read_yaml, validate
from kg.linking.domain import FILMS, Domain
from pipeline.params import Params


def load_domain(params: Params, given: Path | None = None) -> Domain:
    path = params.config_file("domain", given) or FILMS
    return validate(Domain, read_yaml(path, numbers_as_text=True), path)
