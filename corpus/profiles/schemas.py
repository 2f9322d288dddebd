"""The tables that mining and position labelling write."""

import pyarrow as pa

from dialoom.core.tables import described_schema

POST_LABELS_FILE = "post_labels.parquet"
TRIPLES_FILE = "triples.parquet"
POSITIONS_FILE = "positions.parquet"
CLASSIFIER_FILE = "question_classifier.parquet"
VALUE_CLASSIFIER_FILE = "value_classifier.parquet"
LABELLED_PAIRS_FILE = "labelled_pairs.parquet"
PERSONA_PAIRS_FILE = "persona_pairs.parquet"

WORDS = pa.list_(pa.string())


POST_LABELS = described_schema(
    ("pair_id", pa.int64(), "The first pair with this post."),
    ("split", pa.string(), "The pair's split."),
    ("post", pa.string(), "A cleaned post on the topic of a profile key."),
    ("post_tokens", WORDS, "The post's words."),
    ("key", pa.string(), "The key asked for; for a negative, the key whose topic the post is on."),
    ("positive", pa.bool_(), "Whether the post asks for the listener's own value."),
    ("labelled_by", pa.string(), "pattern, classifier, or given: the corpus came with the label."),
)

TRIPLES = described_schema(
    ("triple_id", pa.int64(), "The row number."),
    ("pair_id", pa.int64(), "The pair that the triple was mined from."),
    ("split", pa.string(), "The pair's split."),
    ("key", pa.string(), "The profile key."),
    ("value", pa.string(), "The value, as the response writes it, without its unit."),
    ("normalised", pa.string(), "The value in one spelling: 23 for 二十三, 上海 for 魔都."),
    ("confidence", pa.float32(), "The miner's score, up to 1; exactly 1 for a pair that you labelled."),
    ("value_start", pa.int32(), "The character of the response at which the value starts."),
    ("value_end", pa.int32(), "The character after the value."),
    ("origin", pa.string(), "answer: the post asks for the value; statement: it is given unasked."),
    ("post", pa.string(), "The cleaned post."),
    ("response", pa.string(), "The cleaned response."),
    ("post_tokens", WORDS, "The post's words."),
    ("response_tokens", WORDS, "The response's words."),
    ("speaker_gender", pa.string(), "The responder's gender, where the corpus has it."),
    ("speaker_city", pa.string(), "The responder's location, where the corpus has it."),
    ("contradiction", pa.bool_(), "The corpus gives the responder another value for this key."),
)

POSITIONS = described_schema(
    ("triple_id", pa.int64(), "The triple."),
    ("position", pa.int32(), "The value's first token in the response; null if no token could be chosen."),
    ("token_end", pa.int32(), "The token after the value's last."),
    ("start", pa.int32(), "The character of the response at which the value starts."),
    ("end", pa.int32(), "The character after the value."),
    ("cosines", pa.list_(pa.float32()), "Each token's cosine with the key's values; 0 without a vector."),
    ("margin", pa.float32(), "By how much the chosen tokens lead the best other token."),
    ("doubtful", pa.bool_(), "The label is unsure, and training leaves it out."),
)

CLASSIFIER = described_schema(
    ("ngram", pa.int64(), "One to three characters of a post, as code points of 21 bits each."),
    (
        "weights",
        pa.list_(pa.float32()),
        "A weight for each key in the spec's order, then one for no question.",
    ),
)

VALUE_CLASSIFIER = described_schema(
    ("feature", pa.uint64(), "A hash of something that the miner sees around a value, or in the post."),
    ("weight", pa.float32(), "What it adds to the log-odds that the value is the responder's own."),
)

LABELLED_PAIRS = described_schema(
    ("pair_hash", pa.uint64(), "A hash of the cleaned post and response of a pair that you labelled."),
    ("key", pa.string(), "The key that the label is for."),
    ("states", pa.bool_(), "Whether the responder gives their own value."),
    ("value", pa.string(), "That value, if the response holds it."),
)

PERSONA_PAIRS = described_schema(
    ("pair_id", pa.int64(), "A pair that holds another bot's name or one of its stock lines."),
)
