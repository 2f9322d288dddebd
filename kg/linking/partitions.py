"""Shares messages out among Dask's workers."""

import dask

FEWEST_MESSAGES = 20_000
CLUSTER_PARTITIONS = 32


def partition_size(messages: int) -> int:
    """One partition for each local worker, since each must unpack the names that it looks for."""
    workers = dask.config.get("num_workers", None) or CLUSTER_PARTITIONS
    return max(FEWEST_MESSAGES, -(-messages // workers))
