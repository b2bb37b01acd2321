"""Publish events to an MQTT broker, on a thread of its own, so that the broker never holds up a camera."""

import re
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event, Thread
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from ..addresses import Address, public
from ..errors import GaitpipeError
from ..stages.reason import Reason
from .camera import Camera
from .home_assistant import Messages, Topics
from .network import Trust, dial, explain
from .status import CONNECTED, Status

PASSWORD_VARIABLE = "GAITPIPE_MQTT_PASSWORD"
FIRST_RETRY, _LONGEST_RETRY = 1.0, 30.0
FRESH = 10.0
"""Seconds for which an event may wait for the broker, and still be published as happening now."""
GALLERY_CHECK, _KEEP_ALIVE, _TICK = 1.0, 20, 0.1
_FAREWELL = 2.0
"""Seconds that the last messages get to reach the broker."""


class Publisher(Status):
    """Each connection starts afresh, and makes the broker's retained messages what they should be now."""

    def __init__(self, address: str, trust: Trust, gallery: Path, cameras: Callable[[], Sequence[Camera]]):
        super().__init__("MQTT")
        if not address.lower().startswith(("mqtt://", "mqtts://")):
            raise GaitpipeError(f"{public(address)} is no broker. Write mqtt://HOST:PORT.", "bad_address")
        self._address = Address.parse(address, PASSWORD_VARIABLE)
        prefix = self._address.target.strip("/") or "gaitpipe"
        if not re.fullmatch(r"[\w-]+(/[\w-]+)*", prefix):
            raise GaitpipeError("A broker's path may have only letters, digits, - and _.", "bad_address")
        self._topics, self._trust, self._cameras = Topics(prefix, gallery), trust, cameras
        self._outbox: deque[tuple[Mapping[str, Any], float]] = deque(maxlen=1000)
        """Each event, and until when it is live."""
        self._closing, self._thread = Event(), Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(2 * _FAREWELL)

    def publish(self, record: Mapping[str, Any], *, live: bool) -> None:
        self._outbox.append((record, time.monotonic() + FRESH if live else 0))

    def _run(self) -> None:
        pause = FIRST_RETRY
        while not self._closing.is_set():
            client = Client(CallbackAPIVersion.VERSION2)
            try:
                self._connect(client)
                pause = FIRST_RETRY
                self._serve(client)
            except (OSError, ValueError, GaitpipeError) as error:
                cause = explain(error, self._address) if isinstance(error, OSError) else error
                self.set_state(Reason("broker_offline", f"offline: {cause}. The cameras go on without it."))
            finally:
                if connection := client.socket():
                    connection.close()
            self._closing.wait(pause)
            pause = min(2 * pause, _LONGEST_RETRY)

    def _connect(self, client: Client) -> None:
        address, answers = self._address, []
        client.on_connect = lambda _client, _data, _flags, answer, _properties: answers.append(answer)
        client.will_set(self._topics.status, "offline", qos=1, retain=True)
        if address.user is not None:
            client.username_pw_set(address.user, address.passwords[0])
        if address.is_secure:
            # When a handshake fails, paho leaves its socket open.
            dial(address, self._trust).close()
            client.tls_set_context(self._trust.context(address))
        client.connect(address.host, address.port, _KEEP_ALIVE)
        while not answers:
            if client.loop(_TICK) and not answers:
                raise GaitpipeError("the broker hung up without an answer")
        if answers[0].is_failure:
            address.passwords.reverse()
            raise GaitpipeError(f"the broker refuses the login ({answers[0]}). Check the user and password")
        client.publish(self._topics.status, "online", qos=1, retain=True)
        self.set_state(Reason(CONNECTED, "connected."))

    def _serve(self, client: Client) -> None:
        def note(_client: Client, _data: object, message: MQTTMessage) -> None:
            if message.retain:
                retained.setdefault(message.topic, message.payload.decode(errors="replace"))

        retained: Messages = {}
        client.on_message = note
        client.subscribe([(pattern, 0) for pattern in self._topics.patterns])
        next_check, is_last = 0.0, False
        while not is_last:
            is_last = self._closing.is_set()
            if self._outbox or is_last or time.monotonic() >= next_check:
                next_check = time.monotonic() + GALLERY_CHECK
                self._catch_up(client, retained)
            if client.loop(_TICK):
                raise GaitpipeError("the connection to the broker was lost")
        farewell = client.publish(self._topics.status, "offline", qos=1, retain=True)
        deadline = time.monotonic() + _FAREWELL
        while not (farewell.rc or farewell.is_published() or time.monotonic() > deadline):
            client.loop(_TICK)
        client.disconnect()

    def _catch_up(self, client: Client, retained: Messages) -> None:
        outgoing = [self._outbox.popleft() for _ in range(len(self._outbox))]
        self._topics.follow_gallery()
        events = [self._topics.of_event(record, live=time.monotonic() < until) for record, until in outgoing]
        for topic, payload in self._topics.corrections(retained, self._cameras()).items():
            client.publish(topic, payload, qos=1, retain=True)
            retained[topic] = payload
        for topic, payload in (message for event in events for message in event.items()):
            client.publish(topic, payload, qos=1)
