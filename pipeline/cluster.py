"""Chooses where Dask work runs. The libraries just call `dask.compute`."""

from collections.abc import Iterator
from contextlib import contextmanager

import dask
from tqdm.dask import TqdmCallback

from pipeline.console import bar_style
from pipeline.params import Params


@contextmanager
def dask_scheduler(params: Params, label: str) -> Iterator[None]:
    if params.scheduler:
        from distributed import Client

        with Client(params.scheduler):
            yield
    else:
        with dask.config.set(scheduler="threads", num_workers=params.workers), TqdmCallback(desc=label, **bar_style()):
            yield
