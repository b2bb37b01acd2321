"""Decide what to publish: for each event, and to keep the broker's retained messages true."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...gallery import Who
from ..sources import Sources, is_from_any
from ..status import CONNECTING
from .entities import Entities, Messages, person_id_in
from .people import KnownPeople

_EVENT_ATTRIBUTES = ("subject", "direction", "movement", "time", "code")
_NO_SUBJECT = json.dumps({"subject": None})
"""Replaces the attributes of an event entity, without being an event."""


class Topics:
    """Works out the messages that the cameras and the gallery call for. It sends nothing."""

    def __init__(self, prefix: str, gallery: Path, sources: Sources) -> None:
        self.entities = Entities(prefix)
        self.people = KnownPeople(gallery)
        self._sources = sources

    def follow_gallery(self) -> None:
        """Catch up with who is enrolled. Call this before asking for messages."""
        self.people.refresh()

    def of_event(self, record: Mapping[str, Any], who: Who | None, *, live: bool) -> Messages:
        """Return the messages for an event, and note that its person was seen.

        Args:
            who: Its person, who may have been renamed or erased while the event waited.
            live: Whether it is happening now. Only then does it fire the camera's entity.
        """
        record = dict(record)
        if who:
            record["subject"] = self.people.current_name(who, record["subject"])
            if record["subject"] is None:
                return {}
        # These fields may name somebody else who has been erased meanwhile.
        if any(each["subject"] not in self.people.ids_by_name for each in record["candidates"]):
            record.update(candidates=[], votes=None, reason=None)
        self.people.note_event(record, live=live)

        if not live:
            return {self.entities.late_events_topic: json.dumps(record)}
        attributes = {key: record[key] for key in _EVENT_ATTRIBUTES}
        entity_event = {"event_type": "named" if record["subject"] else "unknown", **attributes}
        return {
            self.entities.events_topic: json.dumps(record),
            self.entities.camera_event_topic(record["camera"]): json.dumps(entity_event),
        }

    def erasures(self, retained: Messages) -> Messages:
        """Return what takes an erased name off the event entities, any of which may show it."""
        if not self._topics_of_erased(retained):
            return {}
        cameras = self.entities.announced_cameras(retained)
        return {self.entities.camera_event_topic(name): _NO_SUBJECT for name in cameras}

    def corrections(self, retained: Messages) -> Messages:
        """Return the messages that make the `retained` ones true."""
        wanted = dict.fromkeys(self._topics_of_erased(retained), "")
        wanted |= self._of_cameras(retained)
        wanted |= self._of_people(retained)
        return {
            topic: payload
            for topic, payload in wanted.items()
            if payload != retained.get(topic, "")
        }

    def _of_cameras(self, retained: Messages) -> Messages:
        wanted: Messages = {}
        cameras = self._sources.cameras
        # A folder's cameras are known only once it has been looked at.
        starting = [camera.name for camera in cameras if camera.state.code == CONNECTING]
        for name in self.entities.announced_cameras(retained):
            if not is_from_any(name, self._sources.names):
                topics = self.entities.of_camera(name, "")
                wanted |= dict.fromkeys(topics, "")
            elif not is_from_any(name, starting):
                # One that its folder doesn't show just now keeps its entities.
                wanted |= self.entities.of_camera(name, "disconnected")
        for camera in cameras:
            if camera.name not in starting:
                wanted |= self.entities.of_camera(camera.name, camera.state.code)
        return wanted

    def _of_people(self, retained: Messages) -> Messages:
        wanted: Messages = {}
        for name, person_id in self.people.ids_by_name.items():
            from_earlier_run = retained.get(self.entities.last_seen_topic(person_id), "")
            last_seen = self.people.last_seen.get(person_id, from_earlier_run)
            wanted |= self.entities.of_person(name, person_id, last_seen)
        return wanted

    def _topics_of_erased(self, retained: Messages) -> list[str]:
        """Return the topics that are left of people who are no longer enrolled."""
        if not self.people.is_loaded:
            return []
        enrolled = {str(person_id) for person_id in self.people.ids_by_name.values()}
        topics = []
        for topic, payload in retained.items():
            person_id = person_id_in(topic)
            if payload and person_id is not None and person_id not in enrolled:
                topics.append(topic)
        return topics
