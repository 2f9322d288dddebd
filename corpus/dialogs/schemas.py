"""The tables that `import-dialogs` writes."""

import pyarrow as pa

from dialoom.core.tables import described_schema

MESSAGES = described_schema(
    ("dialog_id", pa.string(), "The dialog's id. Within a split, the oldest dialog comes first."),
    ("split", pa.string(), "train, valid or test."),
    ("position", pa.int32(), "The message's place in its dialog, from 0."),
    ("role", pa.string(), "seeker or recommender."),
    ("text", pa.string(), "The message, with HTML entities decoded. @123 marks item 123."),
)
CATALOGUE = described_schema(
    ("item_id", pa.string(), "The item's id in the source."),
    ("title", pa.string(), "The title, without its year."),
    ("year", pa.int16(), "Year of release, if known."),
)
OPINIONS = described_schema(
    ("dialog_id", pa.string(), "The dialog in which the seeker gave the opinion."),
    ("item_id", pa.string(), "The item."),
    ("liked", pa.bool_(), "Whether the seeker liked it."),
)
ANNOTATIONS = described_schema(
    ("dialog_id", pa.string(), "The dialog. If it has a row here, its other messages name no item."),
    ("position", pa.int32(), "The message that the corpus itself says names the item."),
    ("item_id", pa.string(), "The item."),
    ("start", pa.int32(), "Where the name begins in the message's text, if the corpus says so."),
    ("end", pa.int32(), "Where it ends."),
)
ITEM_FACTS = described_schema(
    ("item_id", pa.string(), "The item."),
    ("column", pa.string(), "The header of one of the catalogue's other columns."),
    ("value", pa.string(), "The cell, or one element of a JSON list."),
)
