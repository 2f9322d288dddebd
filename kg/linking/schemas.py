"""The tables that `link-entities` writes."""

import pyarrow as pa

from dialoom.core.tables import described_schema

ITEM_LINKS = described_schema(
    ("item_id", pa.string(), "The catalogue item."),
    ("iri", pa.string(), "Its entity; the best guess if ambiguous, null if absent."),
    ("status", pa.string(), "linked, ambiguous or absent."),
    ("score", pa.float64(), "How well the best candidate's name, kind and year fit, from 0 to 1."),
    ("runners_up", pa.list_(pa.string()), "The best candidates that were not chosen."),
    ("runner_up_scores", pa.list_(pa.float64()), "Their scores."),
    ("overridden", pa.bool_(), "Whether the overrides file decided the link."),
)
MENTIONS = described_schema(
    ("dialog_id", pa.string(), "The dialog."),
    ("position", pa.int32(), "The message's place in its dialog."),
    ("start", pa.int32(), "Offset of the first character in the message's text."),
    ("end", pa.int32(), "Offset just past the last character."),
    ("iri", pa.string(), "The entity; null for an item that is absent from the graph."),
    ("item_id", pa.string(), "The catalogue item, if the mention is of one."),
    ("kind", pa.string(), "item, or a kind from the domain file such as person, genre or studio."),
    ("marked", pa.bool_(), "Whether it is written as @id, not typed out."),
)
NAMES = described_schema(
    ("words", pa.string(), "The name as folded words. Of rows with equal letters, the first is preferred."),
    ("iri", pa.string(), "The entity; null for an item that is absent from the graph."),
    ("item_id", pa.string(), "The catalogue item, if the name is a title."),
    ("year", pa.int16(), "That item's year."),
    ("kind", pa.string(), "item, or a kind from the domain file."),
    ("form", pa.string(), "title, person, part (of a person's name), name, alias or adjective."),
    ("uses", pa.float64(), "Estimated uses of the name for its entity in the training dialogs."),
    ("odds_lower", pa.float64(), "Log odds that the words mean the entity when in lower case."),
    ("odds_initial", pa.float64(), "The same when a capital says little, as at the start of a sentence."),
    ("odds_capital", pa.float64(), "The same when capitalised as a name."),
)
WORDS = described_schema(
    (
        "word",
        pa.string(),
        "A folded word of the training dialogs, the domain file or the everyday word list.",
    ),
    ("count", pa.int64(), "Occurrences in the training dialogs."),
    ("everyday", pa.bool_(), "Whether it is an ordinary word, not a name."),
    ("before_title", pa.float64(), "Log odds that it adds to a title just after it."),
    ("after_title", pa.float64(), "Log odds that it adds to a title just before it."),
)
