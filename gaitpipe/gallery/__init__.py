"""The enrolled people, their walks and the log of who walked by, in one SQLite file."""

from .database import UNAVAILABLE as UNAVAILABLE
from .database import Database as Database
from .gallery import AlreadyEnrolledError as AlreadyEnrolledError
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
from .schema import derived_id as derived_id
