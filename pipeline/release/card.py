"""The Hugging Face data set card of a release."""

import re
from collections.abc import Iterable, Sequence

from dialoom.core.yaml_files import yaml_text
from pipeline.release.manifest import SUBJECTS, Manifest, Table
from pipeline.release.settings import ReleaseSettings


def data_set_card(manifest: Manifest, settings: ReleaseSettings) -> str:
    language, description = SUBJECTS[manifest.name]
    title = f"dialoom {manifest.name} release {manifest.version}"
    front_matter = {
        "pretty_name": title,
        "license": manifest.licences,
        "language": [language],
        "configs": [{"config_name": name, "data_files": f"{name}.parquet"} for name in manifest.tables],
    }
    sources = [(source.name, source.licence, source.sha256 or "") for source in manifest.sources]
    parts = [
        f"---\n{yaml_text(front_matter)}---",
        f"# {title}",
        f"{description} Creator: {_literal(settings.creator)}.",
        "`manifest.json` has every hash, parameter and package version; `dialoom verify` checks the files against it. "
        "Each table is one config. `datasets` calls all its rows `train`, so filter on the `split` column.",
        "## Sources and terms",
        markdown_table(("Source", "Licence", "SHA-256"), sources),
        "The terms of every source apply. A licence of `unknown` was not stated, and grants nothing.",
        *map(_literal, manifest.notices),
        "## Tables",
    ]
    for name, table in manifest.tables.items():
        parts += [f"### {name}", f"{table.rows:,} rows.", column_table(table)]
    return "\n\n".join(parts) + "\n"


def column_table(table: Table) -> str:
    return markdown_table(
        ("Column", "Type", "Meaning"), [(c.name, c.type, c.description) for c in table.columns]
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_literal(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _literal(text: str) -> str:
    """Text that Markdown shows as it is. An underscore inside a word is never markup."""
    return re.sub(r"[\\`*\[\]<>|&#~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
