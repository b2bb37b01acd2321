"""Tell when walks would be compared whose masks were made in different ways."""

from collections.abc import Iterable

from ..progress import Notice


def mixed_masks_notice(refined: Iterable[bool | None]) -> list[Notice]:
    """A warning if some of these walks had their masks refined, and some did not."""
    message = (
        "some of these walks have refined masks and some have plain or published ones, which "
        "match each other poorly. Enrol and identify with the same setting."
    )
    return [Notice("mixed_masks", message)] if {True, False} <= set(refined) else []
