"""What has been learnt of a folder's cameras, and how the gallery keeps that from run to run."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from ...gallery import Database, derived_id, note_camera
from .journal import REMEMBERED, Journal


@dataclass
class Findings:
    """It holds places and series by their ids, since a folder may be named after a person."""

    labels: dict[int, str] = field(default_factory=dict)
    """Each series' camera, the eldest first. That with the folder's own name has an empty label."""
    slots: dict[int, list[int]] = field(default_factory=dict)
    """For each place, which of a path's words are its marks."""
    zones: dict[int, int] = field(default_factory=dict)
    """Seconds east of UTC, for each series that is named in another zone than this computer's."""


class Notebook:
    """One source's findings in the gallery."""

    def __init__(self, journal: Journal, name: str) -> None:
        self._journal = journal
        self._name = name
        self._source = derived_id(name)

    def read(self) -> Findings:
        return self._journal.read(self._read)

    def write(self, findings: Findings) -> None:
        self._journal.write(lambda database: self._write(database, findings))

    def long_gone(self, present: Collection[int]) -> list[int]:
        """Note which series have videos now, and return those that have long had none."""

        def note(database: Database) -> None:
            for row in database.query("SELECT id FROM series WHERE source = ?", self._source):
                missed = "NULL" if row["id"] in present else "coalesce(missed, now())"
                update = f"UPDATE series SET missed = {missed} WHERE source = ? AND id = ?"
                database.query(update, self._source, row["id"])

        self._journal.write(note)
        select = "SELECT id FROM series WHERE source = ? AND missed < ?"
        long_ago = time.time() - REMEMBERED
        rows = self._journal.read(lambda database: database.query(select, self._source, long_ago))
        return [row["id"] for row in rows]

    def _read(self, database: Database) -> Findings:
        findings = Findings()
        select = (
            "SELECT series.*, name FROM series LEFT JOIN cameras ON cameras.id = camera "
            "WHERE source = ? ORDER BY series.rowid"
        )
        for row in database.query(select, self._source):
            if row["camera"] is None:
                findings.labels[row["id"]] = ""
            # A name from which an erased person's was taken is found again in the paths.
            elif derived_id(row["name"]) == row["camera"]:
                findings.labels[row["id"]] = row["name"].removeprefix(f"{self._name}/")
            if row["zone"] is not None:
                findings.zones[row["id"]] = row["zone"]
        marks = "SELECT * FROM marks WHERE source = ? ORDER BY rowid"
        for row in database.query(marks, self._source):
            findings.slots.setdefault(row["place"], []).append(row["slot"])
        return findings

    def _write(self, database: Database, findings: Findings) -> None:
        rows = database.query("SELECT id, missed FROM series WHERE source = ?", self._source)
        missed = {row["id"]: row["missed"] for row in rows}
        database.query("DELETE FROM series WHERE source = ?", self._source)
        for series, label in findings.labels.items():
            camera = note_camera(database, f"{self._name}/{label}") if label else None
            database.insert(
                "series",
                source=self._source,
                id=series,
                camera=camera,
                zone=findings.zones.get(series),
                missed=missed.get(series),
            )
        database.query("DELETE FROM marks WHERE source = ?", self._source)
        for place, slots in findings.slots.items():
            for slot in slots:
                database.insert("marks", source=self._source, place=place, slot=slot)
