"""All that the rest of the gallery needs to know of the formats that earlier releases wrote.

A file of an older format is read as it is, through a view. Its first change upgrades it.

- `tables` has the older schemas, their views, and the SQL that migrates them.
- `upgrading` runs that, and takes over the files that format 3 kept outside the gallery: its
  `journal`, and its `shelves` of kept walks.
- `differences` has the few things that no view can hide.
"""

from .differences import copy_whole as copy_whole
from .differences import has_event as has_event
from .differences import is_backup as is_backup
from .differences import lacks_padding as lacks_padding
from .differences import with_later_keys as with_later_keys
from .tables import SCHEMAS as SCHEMAS
from .tables import as_current as as_current
from .upgrading import take_over_files as take_over_files
from .upgrading import upgrade as upgrade
from .upgrading import upgrade_if_it_has_files as upgrade_if_it_has_files
