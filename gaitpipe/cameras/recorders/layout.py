"""What has been learnt of a folder's cameras, and how the gallery keeps that from run to run."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from ...gallery import Database, derived_id, note_camera
from .journal import REMEMBERED, Journal


@dataclass
class Layout:
    """How a folder's paths map to cameras and time zones.

    Folders and series appear only as ids, since a folder may be named after a person.
    """

    labels: dict[int, str] = field(default_factory=dict)
    """The label of each series' camera, the oldest series first."""
    camera_slots: dict[int, list[int]] = field(default_factory=dict)
    """For each chain of lasting folders, the slots of the words that tell its cameras apart."""
    zones: dict[int, int] = field(default_factory=dict)
    """Seconds east of UTC, for each series that is named in another zone than this computer's."""

    @property
    def camera_labels(self) -> list[str]:
        """Each camera's label once, the oldest first."""
        return list(dict.fromkeys(self.labels.values()))


class LayoutStore:
    """Keeps one source's layout in the gallery: the slots in `marks`, and the rest in `series`."""

    def __init__(self, journal: Journal, source_name: str) -> None:
        self._journal = journal
        self._source_name = source_name
        self._source = derived_id(source_name)

    def load(self) -> Layout:
        return self._journal.read(self._load)

    def save(self, layout: Layout) -> None:
        def save_both(database: Database) -> None:
            self._save_series(database, layout)
            self._save_slots(database, layout)

        self._journal.write(save_both)

    def note_present(self, series_ids: Collection[int]) -> None:
        """Note that these series have videos now, and since when each other one has had none."""

        def note(database: Database) -> None:
            for row in database.query("SELECT id FROM series WHERE source = ?", self._source):
                missed = "NULL" if row["id"] in series_ids else "coalesce(missed, now())"
                update = f"UPDATE series SET missed = {missed} WHERE source = ? AND id = ?"
                database.query(update, self._source, row["id"])

        self._journal.write(note)

    def long_gone(self) -> list[int]:
        """Return the ids of the series that have long had no videos."""
        select = "SELECT id FROM series WHERE source = ? AND missed < ?"
        long_ago = time.time() - REMEMBERED
        rows = self._journal.read(lambda database: database.query(select, self._source, long_ago))
        return [row["id"] for row in rows]

    def _load(self, database: Database) -> Layout:
        layout = Layout()
        select_series = (
            "SELECT series.*, name FROM series LEFT JOIN cameras ON cameras.id = camera "
            "WHERE source = ? ORDER BY series.rowid"
        )
        for row in database.query(select_series, self._source):
            if row["camera"] is None:
                layout.labels[row["id"]] = ""
            # Erasing a person takes their name out of a camera's, which then no longer fits its id.
            # Such a label is left out here, and found again from the paths.
            elif derived_id(row["name"]) == row["camera"]:
                layout.labels[row["id"]] = row["name"].removeprefix(f"{self._source_name}/")
            if row["zone"] is not None:
                layout.zones[row["id"]] = row["zone"]

        select_slots = "SELECT * FROM marks WHERE source = ? ORDER BY rowid"
        for row in database.query(select_slots, self._source):
            layout.camera_slots.setdefault(row["place"], []).append(row["slot"])
        return layout

    def _save_series(self, database: Database, layout: Layout) -> None:
        rows = database.query("SELECT id, missed FROM series WHERE source = ?", self._source)
        missed_since = {row["id"]: row["missed"] for row in rows}
        database.query("DELETE FROM series WHERE source = ?", self._source)
        for series_id, label in layout.labels.items():
            camera = note_camera(database, f"{self._source_name}/{label}") if label else None
            database.insert(
                "series",
                source=self._source,
                id=series_id,
                camera=camera,
                zone=layout.zones.get(series_id),
                missed=missed_since.get(series_id),
            )

    def _save_slots(self, database: Database, layout: Layout) -> None:
        database.query("DELETE FROM marks WHERE source = ?", self._source)
        for folders_id, slots in layout.camera_slots.items():
            for slot in slots:
                database.insert("marks", source=self._source, place=folders_id, slot=slot)
