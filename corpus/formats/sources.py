"""The formats of dialogs and pairs, and which one each of the user's files is in."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from corpus.formats import (
    alpaca,
    blank_lines,
    chat_logs,
    chatterbot,
    conv,
    inspired,
    message_rows,
    pair_rows,
    parallel,
    personaldialog,
    redial,
    turn_lists,
)
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile, list_files
from dialoom.core.formats import SKIP, Recogniser, Source
from dialoom.core.records import FileSettings

SOURCES_SHOWN = 30
FAULTS_SHOWN = 5
FORMATS = (
    turn_lists.TURNS,
    turn_lists.LISTS,
    message_rows.MESSAGES,
    pair_rows.PAIRS,
    pair_rows.TWO_COLUMNS,
    blank_lines.BLANK_LINES,
    parallel.PARALLEL,
    chat_logs.OPENAI,
    chat_logs.SHAREGPT,
    alpaca.ALPACA,
    conv.CONV,
    chatterbot.CHATTERBOT,
    inspired.INSPIRED,
    inspired.UNICRS,
    redial.REDIAL,
    personaldialog.PERSONALDIALOG,
)


def find_sources[T](paths: Iterable[Path], recogniser: Recogniser[T]) -> list[Source[T]]:
    """The sources at or under `paths`, in the order of their names. Only the beginning of each file is read."""
    files = [
        file for file in list_files(paths) if not file.is_note and recogniser.settings(file).format != SKIP
    ]
    unnamed = (file for file in files if recogniser.settings(file).format in (None, "parallel"))
    sets = {file: members for members in parallel.find_parallel(unnamed) for file in members}
    sources: list[Source[T]] = []
    faults: dict[str, InputError] = {}
    for file in files:
        try:
            if file not in sets:
                sources += recogniser.sources(file)
            elif file == sets[file][0]:
                sources.append(_parallel_source(sets[file], recogniser))
        except InputError as fault:
            faults[file.name] = fault
            if len(faults) == FAULTS_SHOWN:
                break
    if faults:
        first, *others = faults
        if others:
            raise InputError(f"{faults[first]} Other files have faults too: {', '.join(others)}.")
        raise faults[first]
    return sources


def describe_sources[T](sources: Sequence[Source[T]], summarise: Callable[[Source[T]], str]) -> list[str]:
    """A line for each source, with its format. `summarise` reads its first records."""
    lines = []
    for source in sources:
        summary, damage = summarise(source), source.records.damage
        if source.records.remark:
            summary += f"; {source.records.remark}"
        if damage:
            summary += f"; {source.records.unit} {min(damage)} is left out: {damage[min(damage)]}"
        lines.append(f"{source}; {summary}")
    rest = Counter(source.format.name for source in sources[SOURCES_SHOWN:])
    return lines[:SOURCES_SHOWN] + [f"and {count:,} more: {name}" for name, count in rest.items()]


def damage_notice(count: int, examples: Sequence[str]) -> str:
    return f"Left out {count:,} damaged {'line' if count == 1 else 'lines'}. The first is {examples[0]}."


def _parallel_source[T](files: list[InputFile], recogniser: Recogniser[T]) -> Source[T]:
    posts, *partners = map(recogniser.decoded, files)
    named = FileSettings(format=parallel.PARALLEL.name)
    return recogniser.choose(parallel.ParallelRecords(posts, named, recogniser.tolerance, partners=partners))
