"""Publish events to an MQTT broker. That has its own thread, so it never holds up a camera."""

import re
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from ...addresses import Address, public
from ...errors import GaitpipeError
from ...gallery import Who
from ...stages.reason import Reason
from .. import network
from ..sources import Sources
from ..status import CONNECTED, Status
from .entities import Messages
from .home_assistant import Topics

PASSWORD_VARIABLE = "GAITPIPE_MQTT_PASSWORD"
FIRST_RETRY = 1.0
_LONGEST_RETRY = 30.0
"""Seconds before connecting again. The wait doubles with each failure."""
FRESH = 10.0
"""Seconds for which an event may wait for the broker, and still be published as happening now."""
GALLERY_CHECK = 1.0
"""Seconds between checks that the retained messages are still true."""
_KEEP_ALIVE = 20
"""Seconds."""
_TICK = 0.1
"""Seconds for which the broker is listened to at a time."""
_CLOSING_WAIT = 4.0
"""Seconds for which the end of a run waits for a broker that takes nothing."""
MOST_WAITING = 10_000
"""Events."""

_PREFIX = re.compile(r"[\w-]+(/[\w-]+)*")
_FULL = Reason("not_published", "too many events wait for the broker, so new ones are left out.")


class _WaitingEvent(NamedTuple):
    record: Mapping[str, Any]
    who: Who | None
    live_until: float
    """By `time.monotonic`."""


class Publisher(Status):
    """Keeps a connection to the broker for as long as it is entered as a context.

    Each connection starts afresh, and first brings the broker's retained messages up to date. An
    event leaves the outbox only when the broker has acknowledged it.
    """

    def __init__(self, address: str, trust: network.Trust, gallery: Path, sources: Sources) -> None:
        super().__init__("MQTT")
        if not address.lower().startswith(("mqtt://", "mqtts://")):
            problem = f"{public(address)} is no broker. Write mqtt://HOST:PORT."
            raise GaitpipeError(problem, "bad_address")
        self._address = Address.parse(address, PASSWORD_VARIABLE)
        prefix = self._address.target.strip("/") or "gaitpipe"
        if not _PREFIX.fullmatch(prefix):
            problem = "A broker's path may have only letters, digits, - and _."
            raise GaitpipeError(problem, "bad_address")
        self._topics = Topics(prefix, gallery, sources)
        self._trust = trust
        self._pause = FIRST_RETRY
        self._outbox: deque[_WaitingEvent] = deque()
        self._closing = Event()
        self._thread = Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        # Wait for as long as the outbox keeps shrinking.
        waiting = None
        while waiting != len(self._outbox):
            waiting = len(self._outbox)
            self._thread.join(_CLOSING_WAIT)
        if waiting:
            problem = f"the run ends, and the broker has not acknowledged {waiting} of the events."
            self.warn(Reason("not_published", problem), topic="ended")

    def publish(self, record: Mapping[str, Any], *, live: bool) -> None:
        """Queue an event's record. `live` says whether it is happening now."""
        if len(self._outbox) >= MOST_WAITING:
            self.warn(_FULL)
            return
        name = record["subject"]
        who = self._topics.people.person_called(name) if name else None
        live_until = time.monotonic() + FRESH if live else 0
        self._outbox.append(_WaitingEvent(record, who, live_until))

    def _run(self) -> None:
        while not self._closing.is_set():
            self._connect_and_publish()
            self._closing.wait(self._pause)
            self._pause = min(2 * self._pause, _LONGEST_RETRY)
        # The broker may have come back during the last pause.
        if self._outbox:
            self._connect_and_publish()

    def _connect_and_publish(self) -> None:
        """Connect, and publish until the connection is lost or the run ends."""
        client = Client(CallbackAPIVersion.VERSION2)
        try:
            self._connect(client)
            self._publish_until_closed(client)
        except (OSError, ValueError, GaitpipeError) as error:
            cause = network.explain(error, self._address) if isinstance(error, OSError) else error
            problem = f"offline: {cause}. The cameras go on without it."
            self.set_state(Reason("broker_offline", problem))
        finally:
            connection = client.socket()
            if connection:
                connection.close()

    def _connect(self, client: Client) -> None:
        address = self._address
        answers: list[ReasonCode] = []

        def on_connect(
            _client: Client, _data: object, _flags: object, answer: ReasonCode, _properties: object
        ) -> None:
            answers.append(answer)

        client.on_connect = on_connect
        client.will_set(self._topics.entities.status_topic, "offline", qos=1, retain=True)
        if address.user is not None:
            client.username_pw_set(address.user, address.passwords[0])
        if address.is_secure:
            # The handshake is tried here first, since paho leaves its socket open if that fails.
            network.dial(address, self._trust).close()
            client.tls_set_context(self._trust.context(address))
        client.connect(address.host, address.port, _KEEP_ALIVE)
        while not answers:
            has_failed = client.loop(_TICK)
            if has_failed and not answers:
                raise GaitpipeError("the broker hung up without an answer")
        answer = answers[0]
        if answer.is_failure:
            # The next connection tries the password's other reading.
            address.passwords.reverse()
            problem = f"the broker refuses the login ({answer}). Check the user and password"
            raise GaitpipeError(problem)

    def _publish_until_closed(self, client: Client) -> None:
        retained: Messages = {}

        def on_message(_client: Client, _data: object, message: MQTTMessage) -> None:
            if message.retain:
                retained.setdefault(message.topic, message.payload.decode(errors="replace"))

        client.on_message = on_message
        client.subscribe([(pattern, 0) for pattern in self._topics.entities.retained_patterns])
        # The broker sends what it has retained before it acknowledges this.
        _deliver(client, {self._topics.entities.status_topic: "online"}, retain=True)
        self.set_state(Reason(CONNECTED, "connected."))
        self._pause = FIRST_RETRY

        next_check = 0.0
        while self._outbox or not self._closing.is_set():
            if self._outbox:
                self._publish_oldest(client, retained)
            elif time.monotonic() >= next_check:
                next_check = time.monotonic() + GALLERY_CHECK
                self._correct_retained(client, retained)
            else:
                _listen(client)
        self._correct_retained(client, retained)
        _deliver(client, {self._topics.entities.status_topic: "offline"}, retain=True)
        client.disconnect()

    def _publish_oldest(self, client: Client, retained: Messages) -> None:
        event = self._outbox[0]
        self._topics.follow_gallery()
        is_live = time.monotonic() < event.live_until
        messages = self._topics.of_event(event.record, event.who, live=is_live)
        # An automation that the event sets off must find the entities up to date.
        self._correct_retained(client, retained)
        _deliver(client, messages)
        self._outbox.popleft()

    def _correct_retained(self, client: Client, retained: Messages) -> None:
        self._topics.follow_gallery()
        # This comes first, since the corrections remove the last sign that it is needed.
        _deliver(client, self._topics.erasures(retained))
        corrections = self._topics.corrections(retained)
        retained.update(corrections)
        _deliver(client, corrections, retain=True)


def _deliver(client: Client, messages: Messages, *, retain: bool = False) -> None:
    """Publish messages, and return once the broker has acknowledged them all."""
    receipts = [
        client.publish(topic, payload, qos=1, retain=retain) for topic, payload in messages.items()
    ]
    for receipt in receipts:
        deadline = time.monotonic() + network.TIMEOUT
        while receipt.rc or not receipt.is_published():
            if time.monotonic() > deadline:
                raise TimeoutError
            _listen(client)


def _listen(client: Client) -> None:
    if client.loop(_TICK):
        raise GaitpipeError("the connection to the broker was lost")
