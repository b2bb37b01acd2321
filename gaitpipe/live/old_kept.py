"""Take over the walks that were kept before galleries recorded them, or they would never be deleted."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ..gallery import Gallery, Retention
from ..output.files import LEDGER, is_ours
from ..walkfile import WalkFormatError, load_walk

_OWNER = ".gaitpipe-enrolled"
"""In a person's folder, a hash of each of their enrolled walks."""


def adopt_old_kept(gallery: Gallery, keep: Path, days: float) -> None:
    """Walks that bear a name from another gallery are left alone until their time is up."""
    names = {
        sha256(f"{each.digest} {each.start}".encode()).hexdigest(): each.name for each in gallery.entries()
    }
    for ledger in [*keep.glob(f"????-??-??/unknown/{LEDGER}"), *keep.glob(f"????-??-??/named/*/{LEDGER}")]:
        folder = ledger.parent
        hashes = (folder / _OWNER).read_text().split() if is_ours(folder / _OWNER) else []
        name = next((names[each] for each in hashes if each in names), None)
        for file in list(filter(is_ours, folder.glob("??-??-??.??????.npz"))):
            left = days - (time.time() - file.stat().st_mtime) / (24 * 3600)
            if left > 0 and hashes and not name:
                continue
            with suppress(WalkFormatError):
                if left > 0:
                    walk = load_walk(file)
                    record = {"time": walk.time, "direction": walk.direction, "subject": name}
                    gallery.log(record, walk, camera="", key=str(file), retention=Retention(0, keep, left))
                file.unlink()
        if {file.name for file in folder.iterdir() if is_ours(file)} <= {_OWNER}:
            # These would keep the folder, and with it the name, after its last walk has gone.
            (folder / _OWNER).unlink(missing_ok=True)
            ledger.unlink(missing_ok=True)
