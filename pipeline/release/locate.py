"""Until its importers have moved to pipeline.stages.table."""

from pipeline.stages.table import release_in_place_of

__all__ = ["release_in_place_of"]
