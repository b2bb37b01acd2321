"""Export silhouettes, with a page that shows how they were found.

`usecases.export` runs these parts:

    places        gives each clip its place in the output folder
    clip          finds one clip's walks, and writes them by means of the next two
    walk_files    writes each walk's silhouettes and its walk file
    stage_files   writes what each stage made of the clip
"""

from .clip import Exported

__all__ = ["Exported"]
