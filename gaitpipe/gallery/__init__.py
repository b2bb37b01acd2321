"""The enrolled people, their walks and the log of who walked by, in one SQLite file.

`Gallery` is the way in. It is put together from these parts, each of which uses only those below:

- `editor` makes the changes that span people, walks and events, such as a merge or an erasure.
- `redaction` takes a name out of the stored paths.
- `people`, `walks`, `log` and `samples` each read and write their own tables.
- `expiry` deletes the events and kept walks whose time is up, by the time that `clock` gives.
- `store` does what must come before and after every change, such as `scrubbing`.
- `opening` checks a file before it is used, and `backup` copies one.
- `older` reads and upgrades what earlier releases wrote.
- `database` is the connection, and `schema` has the tables.
"""

from .database import Database as Database
from .editor import AlreadyEnrolledError as AlreadyEnrolledError
from .failures import UNAVAILABLE as UNAVAILABLE
from .gallery import Gallery as Gallery
from .log import DEFAULT_DAYS as DEFAULT_DAYS
from .log import Retention as Retention
from .log import note_camera as note_camera
from .mixing import mixed_masks_notice as mixed_masks_notice
from .names import name_key as name_key
from .names import normalise_camera as normalise_camera
from .names import normalise_name as normalise_name
from .records import Entry as Entry
from .records import LoggedEvent as LoggedEvent
from .records import Person as Person
from .records import Who as Who
from .redaction import BLANK as BLANK
from .redaction import replacer as replacer
from .schema import derived_id as derived_id
