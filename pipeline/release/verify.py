"""Until its importers have moved to pipeline.release.manifest."""

from pipeline.release.manifest import require_intact

__all__ = ["require_intact"]
