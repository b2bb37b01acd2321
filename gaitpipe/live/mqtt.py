"""Publish events to an MQTT broker, on a thread of its own, so that the broker never holds up a camera."""

import json
import re
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from ..addresses import Address, public
from ..errors import GaitpipeError
from ..gallery import Gallery, Person
from ..stages.reason import Reason
from . import network
from .camera import Camera
from .home_assistant import NOT_SEEN, OFFLINE, ONLINE, Topics, sighting
from .status import CONNECTED, CONNECTING, Status

PASSWORD_VARIABLE = "GAITPIPE_MQTT_PASSWORD"
FIRST_RETRY = 1.0
_LONGEST_RETRY = 30.0
FRESH = 10.0
"""Seconds for which an event may wait for the broker, and still be published as happening now."""
_KEEP_ALIVE = 20
_TICK = 0.1
GALLERY_CHECK = 1.0
_FAREWELL = 2.0
"""Seconds that the last messages get to reach the broker."""


class _Outgoing(NamedTuple):
    record: Mapping[str, Any]
    live_until: float


class Publisher(Status):
    """Each connection starts afresh, and makes the broker's retained messages what they should be now."""

    def __init__(
        self, address: str, trust: network.Trust, gallery: Path, cameras: Callable[[], Sequence[Camera]]
    ) -> None:
        super().__init__("MQTT")
        if not address.lower().startswith(("mqtt://", "mqtts://")):
            raise GaitpipeError(f"{public(address)} is no broker. Write mqtt://HOST:PORT.", "bad_address")
        self._address = Address.parse(address, PASSWORD_VARIABLE)
        prefix = self._address.target.strip("/") or "gaitpipe"
        if not re.fullmatch(r"[\w-]+(/[\w-]+)*", prefix):
            raise GaitpipeError("A broker's path may have only letters, digits, - and _.", "bad_address")
        self._topics, self._trust, self._gallery, self._cameras = Topics(prefix), trust, gallery, cameras
        self._outbox: deque[_Outgoing] = deque(maxlen=1000)
        self._people: dict[int, Person] | None = None
        self._seen: dict[int, str] = {}
        self._in_log: set[int] = set()
        self._revisions: object = None
        self._retained: dict[str, str] = {}
        self._closing = Event()
        self._thread = Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(2 * _FAREWELL)

    def publish(self, record: Mapping[str, Any], *, live: bool) -> None:
        self._outbox.append(_Outgoing(record, time.monotonic() + FRESH if live else 0))

    def _run(self) -> None:
        pause = FIRST_RETRY
        while not self._closing.is_set():
            client = Client(CallbackAPIVersion.VERSION2)
            try:
                self._connect(client)
                pause = FIRST_RETRY
                self._serve(client)
            except (OSError, ValueError, GaitpipeError) as error:
                cause = network.explain(error, self._address) if isinstance(error, OSError) else error
                self.set_state(Reason("broker_offline", f"offline: {cause}. The cameras go on without it."))
            finally:
                if connection := client.socket():
                    connection.close()
            self._closing.wait(pause)
            pause = min(2 * pause, _LONGEST_RETRY)

    def _connect(self, client: Client) -> None:
        address, answers = self._address, list[ReasonCode]()
        client.on_connect = lambda _client, _data, _flags, answer, _properties: answers.append(answer)
        client.on_message = self._note_retained
        client.will_set(self._topics.status, OFFLINE, qos=1, retain=True)
        if address.user is not None:
            client.username_pw_set(address.user, address.passwords[0])
        if address.is_secure:
            # When a handshake fails, paho leaves its socket open.
            network.dial(address, self._trust).close()
            client.tls_set_context(self._trust.context(address))
        client.connect(address.host, address.port, _KEEP_ALIVE)
        while not answers:
            if client.loop(_TICK) and not answers:
                raise GaitpipeError("the broker hung up without an answer")
        if answers[0].is_failure:
            address.passwords.reverse()
            raise GaitpipeError(
                f"the broker refuses the login ({answers[0]}). Check the user and the password"
            )
        self._retained = {}
        client.subscribe([(topic, 0) for topic in self._topics.retained])
        client.publish(self._topics.status, ONLINE, qos=1, retain=True)
        self.set_state(Reason(CONNECTED, "connected."))

    def _serve(self, client: Client) -> None:
        next_check, is_last = 0.0, False
        while not is_last:
            is_last = self._closing.is_set()
            if self._outbox or is_last or time.monotonic() >= next_check:
                next_check = time.monotonic() + GALLERY_CHECK
                outgoing = [self._outbox.popleft() for _ in range(len(self._outbox))]
                self._follow_gallery()
                self._update_retained(client)
                for each in outgoing:
                    self._send(client, each)
            if client.loop(_TICK):
                raise GaitpipeError("the connection to the broker was lost")
        self._update_retained(client)
        farewell = client.publish(self._topics.status, OFFLINE, qos=1, retain=True)
        deadline = time.monotonic() + _FAREWELL
        while not (farewell.rc or farewell.is_published() or time.monotonic() > deadline):
            client.loop(_TICK)
        client.disconnect()

    def _send(self, client: Client, event: _Outgoing) -> None:
        record, is_live = event.record, time.monotonic() < event.live_until
        ids = {person.name: person.id for person in (self._people or {}).values()}
        # Someone may have been erased while the event waited.
        if record["subject"] and record["subject"] not in ids:
            return
        if any(each["subject"] not in ids for each in record["candidates"]):
            record = {**record, "candidates": [], "votes": None, "reason": None}
        if record["subject"] and (is_live or record["time"]):
            seen = datetime.fromisoformat(record["time"]) if record["time"] else datetime.now()
            self._note_seen(ids[record["subject"]], seen.astimezone(), record)
        messages = self._topics.of_event(record) if is_live else {self._topics.late: json.dumps(record)}
        for topic, payload in messages.items():
            client.publish(topic, payload, qos=1)

    def _note_seen(self, person: int, when: datetime, record: Mapping[str, Any]) -> None:
        earlier = self._seen.get(person, NOT_SEEN)
        if earlier == NOT_SEEN or when >= datetime.fromisoformat(json.loads(earlier)["time"]):
            self._seen[person] = sighting(when, record)

    def _follow_gallery(self) -> None:
        # While the gallery is away, nobody may be taken for erased.
        with suppress(GaitpipeError), Gallery.open(self._gallery) as gallery:
            if (revisions := (gallery.revision, gallery.log_revision)) != self._revisions:
                self._people = {person.id: person for person in gallery.roster()}
                log = gallery.last_seen()
                # Their last event has expired, or a user has said that it was somebody else.
                self._seen |= dict.fromkeys(self._in_log - log.keys(), NOT_SEEN)
                self._seen |= {who: sighting(one.time, one.record()) for who, one in log.items() if one.dated}
                self._seen = {who: seen for who, seen in self._seen.items() if who in self._people}
                self._revisions, self._in_log = revisions, set(log)

    def _update_retained(self, client: Client) -> None:
        topics, cameras = self._topics, self._cameras()
        ready = [camera for camera in cameras if camera.state.code != CONNECTING]
        wanted = {topic: payload for camera in ready for topic, payload in topics.of_camera(camera).items()}
        for person in (self._people or {}).values():
            seen = topics.seen(person.id)
            wanted |= topics.of_person(person)
            wanted[seen] = self._seen.get(person.id) or self._retained.get(seen, "")
        # A folder's cameras are known only once it has been looked at.
        knows_people, knows_cameras = self._people is not None, len(ready) == len(cameras)
        for topic in self._retained.keys() - wanted.keys():
            if knows_people if topics.is_about_a_person(topic) else knows_cameras:
                wanted[topic] = ""
        for topic, payload in wanted.items():
            if payload != self._retained.get(topic, ""):
                # An empty message deletes a retained one, and takes its entity out of Home Assistant.
                client.publish(topic, payload, qos=1, retain=True)
                self._retained[topic] = payload

    def _note_retained(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        if message.retain:
            self._retained.setdefault(message.topic, message.payload.decode(errors="replace"))
