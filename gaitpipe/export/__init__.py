"""Export silhouettes, with a page that shows how they were found."""

from .exporting import Exported, export_clips

__all__ = ["Exported", "export_clips"]
