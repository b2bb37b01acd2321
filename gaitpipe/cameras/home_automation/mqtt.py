"""Publish events to an MQTT broker, on a thread of its own, so that the broker never holds up a camera."""

import re
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from ...addresses import Address, public
from ...errors import GaitpipeError
from ...gallery import Who
from ...stages.reason import Reason
from .. import network
from ..sources import Sources
from ..status import CONNECTED, Status
from .home_assistant import Messages, Topics

PASSWORD_VARIABLE = "GAITPIPE_MQTT_PASSWORD"
FIRST_RETRY, _LONGEST_RETRY = 1.0, 30.0
FRESH = 10.0
"""Seconds for which an event may wait for the broker, and still be published as happening now."""
GALLERY_CHECK, _KEEP_ALIVE, _TICK = 1.0, 20, 0.1
FAREWELL = 4.0
"""Seconds for which the end of a run waits for a broker that takes nothing."""
MOST_WAITING = 10_000
"""Events."""

_FULL = Reason("not_published", "too many events wait for the broker, so new ones are left out.")


class _Waiting(NamedTuple):
    record: Mapping[str, Any]
    who: Who | None
    live_until: float
    """By `time.monotonic`."""


class Publisher(Status):
    """Each connection starts afresh, and makes the broker's retained messages what they should be now.

    An event leaves the outbox only when the broker has acknowledged it.
    """

    def __init__(self, address: str, trust: network.Trust, gallery: Path, sources: Sources) -> None:
        super().__init__("MQTT")
        if not address.lower().startswith(("mqtt://", "mqtts://")):
            raise GaitpipeError(
                f"{public(address)} is no broker. Write mqtt://HOST:PORT.", "bad_address"
            )
        self._address = Address.parse(address, PASSWORD_VARIABLE)
        prefix = self._address.target.strip("/") or "gaitpipe"
        if not re.fullmatch(r"[\w-]+(/[\w-]+)*", prefix):
            raise GaitpipeError(
                "A broker's path may have only letters, digits, - and _.", "bad_address"
            )
        self._topics = Topics(prefix, gallery, sources)
        self._trust = trust
        self._pause = FIRST_RETRY
        self._outbox: deque[_Waiting] = deque()
        self._closing, self._thread = Event(), Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        waiting = None
        while waiting != len(self._outbox):
            waiting = len(self._outbox)
            self._thread.join(FAREWELL)
        if waiting:
            problem = f"the run ends, and the broker has not acknowledged {waiting} of the events."
            self.warn(Reason("not_published", problem), "ended")

    def publish(self, record: Mapping[str, Any], *, live: bool) -> None:
        if len(self._outbox) >= MOST_WAITING:
            self.warn(_FULL)
            return
        who = record["subject"] and self._topics.person_called(record["subject"])
        self._outbox.append(_Waiting(record, who, time.monotonic() + FRESH if live else 0))

    def _run(self) -> None:
        while not self._closing.is_set():
            self._attend()
            self._closing.wait(self._pause)
            self._pause = min(2 * self._pause, _LONGEST_RETRY)
        if self._outbox:
            self._attend()

    def _attend(self) -> None:
        """Connect, and publish until the connection is lost or the run ends."""
        client = Client(CallbackAPIVersion.VERSION2)
        try:
            self._connect(client)
            self._serve(client)
        except (OSError, ValueError, GaitpipeError) as error:
            cause = network.explain(error, self._address) if isinstance(error, OSError) else error
            self.set_state(
                Reason("broker_offline", f"offline: {cause}. The cameras go on without it.")
            )
        finally:
            if connection := client.socket():
                connection.close()

    def _connect(self, client: Client) -> None:
        address, answers = self._address, []
        client.on_connect = lambda _client, _data, _flags, answer, _properties: answers.append(
            answer
        )
        client.will_set(self._topics.status, "offline", qos=1, retain=True)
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
                f"the broker refuses the login ({answers[0]}). Check the user and password"
            )

    def _serve(self, client: Client) -> None:
        def note(_client: Client, _data: object, message: MQTTMessage) -> None:
            if message.retain:
                retained.setdefault(message.topic, message.payload.decode(errors="replace"))

        retained: Messages = {}
        client.on_message = note
        client.subscribe([(pattern, 0) for pattern in self._topics.patterns])
        # The broker sends what it has retained before it acknowledges this.
        _deliver(client, {self._topics.status: "online"}, retain=True)
        self.set_state(Reason(CONNECTED, "connected."))
        self._pause, next_check = FIRST_RETRY, 0.0
        while self._outbox or not self._closing.is_set():
            if self._outbox:
                self._publish_oldest(client, retained)
            elif time.monotonic() >= next_check:
                next_check = time.monotonic() + GALLERY_CHECK
                self._correct(client, retained)
            else:
                _listen(client)
        self._correct(client, retained)
        _deliver(client, {self._topics.status: "offline"}, retain=True)
        client.disconnect()

    def _publish_oldest(self, client: Client, retained: Messages) -> None:
        record, who, live_until = self._outbox[0]
        self._topics.follow_gallery()
        messages = self._topics.of_event(record, who, live=time.monotonic() < live_until)
        # What the event sets off must find its camera's entity, and its person's sighting.
        self._correct(client, retained)
        _deliver(client, messages)
        self._outbox.popleft()

    def _correct(self, client: Client, retained: Messages) -> None:
        self._topics.follow_gallery()
        # This comes first, since the corrections remove the last sign that it is needed.
        _deliver(client, self._topics.erasures(retained))
        corrections = self._topics.corrections(retained)
        retained.update(corrections)
        _deliver(client, corrections, retain=True)


def _deliver(client: Client, messages: Messages, *, retain: bool = False) -> None:
    """Return once the broker has acknowledged them all."""
    receipts = [client.publish(*message, qos=1, retain=retain) for message in messages.items()]
    for receipt in receipts:
        deadline = time.monotonic() + network.TIMEOUT
        while receipt.rc or not receipt.is_published():
            if time.monotonic() > deadline:
                raise TimeoutError
            _listen(client)


def _listen(client: Client) -> None:
    if client.loop(_TICK):
        raise GaitpipeError("the connection to the broker was lost")
