import pyarrow as pa


def described(name: str, kind: pa.DataType, description: str) -> pa.Field:
    """A column with the description that the docs and a release's metadata show."""
    return pa.field(name, kind, metadata={"description": description})
