import pyarrow as pa

from dialoom.core.tables import described_schema

PAIRS_FILE = "pairs.parquet"
SPLITS = ("train", "valid", "test")


PAIRS = described_schema(
    ("pair_id", pa.int64(), "Row number. Rows are ordered by a hash of the post."),
    ("split", pa.string(), "train, valid or test. Pairs that share a post or a dialog share a split."),
    ("post", pa.string(), "The cleaned post."),
    ("response", pa.string(), "The cleaned response."),
    ("post_tokens", pa.list_(pa.string()), "The post's words. Joined, they give the post."),
    ("response_tokens", pa.list_(pa.string()), "The response's words. Joined, they give the response."),
    (
        "dialog_id",
        pa.int64(),
        "A number that the pairs of one dialog share. Null for a pair that stands alone.",
    ),
    ("turn", pa.int32(), "The post's place in its dialog, from 0. A pair that was dropped leaves a gap."),
    ("given_key", pa.string(), "The profile key that a .keys file gives the post."),
    ("given_positive", pa.bool_(), "Whether a .keys file says that the post asks for the key."),
    ("speaker_gender", pa.string(), "男 or 女, from the responder's own profile."),
    ("speaker_city", pa.string(), "Province and city, from the responder's own profile."),
)
