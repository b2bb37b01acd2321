"""Take over the walks that were kept before galleries recorded them, or they would never be deleted."""

import time
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ..gallery import Gallery, Retention
from ..output.files import LEDGER, is_ours, safe_name
from ..walkfile import WalkFormatError, load_walk

_OWNER = ".gaitpipe-enrolled"
"""In a person's folder, a hash of each of their enrolled walks."""


def adopt_old_kept(gallery: Gallery, keep: Path, days: float) -> None:
    """Walks that may bear a name from another gallery are left alone until their time is up."""
    names = {sha256(f"{one.digest} {one.start}".encode()).hexdigest(): one.name for one in gallery.entries()}
    ledgers = [*keep.glob(f"????-??-??/unknown/{LEDGER}"), *keep.glob(f"????-??-??/named/*/{LEDGER}")]
    # Whatever can't be taken over now is tried again at the next start.
    with suppress(OSError):
        folders = {ledger.parent: _holders(ledger.parent, names) for ledger in ledgers}
        # Such a folder served one gallery. If that is this one, a name that has gone was erased from it.
        has_erased = any(map(any, folders.values())) and "erased" in gallery.departed().values()
        for folder, holders in folders.items():
            # Someone who was given only some of a person's walks is not that person.
            owners = (one for one in holders if one and (len(holders) == 1 or safe_name(one) == folder.name))
            name = next(owners, None)
            is_orphan = bool(holders) and not name
            for file in list(filter(is_ours, folder.glob("??-??-??.??????.npz"))):
                if time.time() - file.stat().st_mtime > days * 24 * 3600 or (is_orphan and has_erased):
                    file.unlink()
                elif not is_orphan:
                    _adopt(gallery, file, name, Retention(0, keep, days))
            if {file.name for file in folder.iterdir() if is_ours(file)} <= {_OWNER}:
                for note in (_OWNER, LEDGER):
                    (folder / note).unlink(missing_ok=True)
                # An empty folder would still tell the name.
                with suppress(OSError):
                    folder.rmdir()


def _holders(folder: Path, names: Mapping[str, str]) -> set[str | None]:
    """Who now has the walks with which the folder's person was enrolled. None stands for nobody."""
    return set(map(names.get, (folder / _OWNER).read_text().split())) if is_ours(folder / _OWNER) else set()


def _adopt(gallery: Gallery, file: Path, name: str | None, retention: Retention) -> None:
    with suppress(WalkFormatError):
        walk, logged = load_walk(file), file.stat().st_mtime
        record = {"time": walk.time, "direction": walk.direction, "subject": name}
        gallery.log(record, walk, camera="", key=f"{file.name} {logged}", retention=retention, logged=logged)
        file.unlink()
