"""Write out each walk's silhouettes, and a page that shows how they were found."""

from .exporting import LAYOUTS, PAGE, Exported, export_clips
from .places import Layout

__all__ = ["LAYOUTS", "PAGE", "Exported", "Layout", "export_clips"]
