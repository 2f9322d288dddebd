import pyarrow as pa

PAIRS_FILE = "pairs.parquet"
SPLITS = ("train", "valid", "test")


def _field(name: str, kind: pa.DataType, description: str, nullable: bool = False) -> pa.Field:
    return pa.field(name, kind, nullable, metadata={"description": description})


PAIRS = pa.schema(
    [
        _field("pair_id", pa.int64(), "Row number. Rows are ordered by a hash of the post."),
        _field(
            "split", pa.string(), "train, valid or test. Pairs that share a post or a dialog share a split."
        ),
        _field("post", pa.string(), "The cleaned post."),
        _field("response", pa.string(), "The cleaned response."),
        _field("post_tokens", pa.list_(pa.string()), "The post's words. Joined, they give the post."),
        _field(
            "response_tokens", pa.list_(pa.string()), "The response's words. Joined, they give the response."
        ),
        _field("given_key", pa.string(), "The profile key that a .keys file gives the post.", True),
        _field(
            "given_positive", pa.bool_(), "Whether a .keys file says that the post asks for the key.", True
        ),
        _field("speaker_gender", pa.string(), "男 or 女, from the responder's own profile.", True),
        _field("speaker_city", pa.string(), "Province and city, from the responder's own profile.", True),
    ]
)
