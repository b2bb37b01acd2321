import json
import re
import select
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import jinja2
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from gaitpipe.cameras import network
from gaitpipe.cameras.home_automation import mqtt
from gaitpipe.gallery import Gallery
from gaitpipe.stages.reason import Reason
from tests.gaitpipe.cameras import servers
from tests.gaitpipe.cameras.imitations import serving
from tests.gaitpipe.cameras.rig import empty, one_walk, put
from tests.gaitpipe.cameras.servers import PASSWORD, USER, broker, free_port, self_signed
from tests.gaitpipe.fakes import wait_until

pytestmark = servers.needs_mosquitto


class Heard(list):
    def on(self, topic):
        return [message.payload.decode() for message in self.copy() if message.topic == topic]

    @property
    def standing(self):
        """The latest message of each topic, unless it was cleared."""
        latest = {message.topic: message.payload.decode() for message in self.copy()}
        return {topic: payload for topic, payload in latest.items() if payload}

    def entity(self, name):
        """Wait for the discovery message that has this name, and return its topic and content."""

        def find():
            for topic, text in self.standing.items():
                if "/config" in topic and json.loads(text)["name"] == name:
                    return topic, json.loads(text)
            return None

        return wait_until(find)


@contextmanager
def listening(port):
    """Hear everything, beginning with all that is retained."""
    heard, client = Heard(), Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: heard.append(message)
    client.connect("127.0.0.1", port)
    client.subscribe("#")
    client.publish("test/ready", "yes")
    client.loop_start()
    try:
        wait_until(lambda: heard.on("test/ready"))
        yield heard
    finally:
        client.disconnect()
        client.loop_stop()
        # Its sockets are closed only as it is collected, which must not be left to a later test.
        client.__del__()


@contextmanager
def weak_link(port):
    """Yield an address that leads to the broker, and a switch that makes it lose the next event."""
    is_dying = threading.Event()

    def relay(connection):
        client = connection.request
        is_dead = False
        with socket.create_connection(("127.0.0.1", port)) as server:
            while True:
                readable, _, _ = select.select([client, server], [], [])
                sender = readable[0]
                data = sender.recv(1 << 16)
                if not data:
                    return
                if is_dying.is_set() and b'"candidates"' in data:
                    is_dying.clear()
                    is_dead = True
                if not is_dead:
                    receiver = server if sender is client else client
                    receiver.sendall(data)

    with serving(relay) as host:
        yield f"mqtt://{host}", is_dying


@contextmanager
def publishing(port, gallery, *cameras, sources=("nvr",)):
    """Run a publisher to its end for these cameras, each of which is connected."""
    listed = [SimpleNamespace(name=name, state=Reason("connected", "")) for name in cameras]
    watched = SimpleNamespace(names=sources, cameras=listed)
    publisher = mqtt.Publisher(f"mqtt://127.0.0.1:{port}", network.Trust(), gallery, watched)
    with publisher:
        wait_until(lambda: publisher.state.code == "connected")
        yield listed


def retained(port):
    with listening(port) as heard:
        return heard.standing


@pytest.fixture
def port(monkeypatch):
    monkeypatch.setattr(mqtt, "GALLERY_CHECK", 0.05)
    monkeypatch.setattr(mqtt, "FRESH", 600)
    return free_port()


def test_home_assistant_discovers_cameras_and_people_and_hears_only_live_walks(
    hall, port, tmp_path
):
    # It is longer than the live video below, which would otherwise be taken for a copy of it.
    put(hall.folder / "20250314T090000Z.mp4", one_walk() + empty(10))
    with broker(tmp_path, port), listening(port) as heard:
        with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}"):
            camera_topic, camera = heard.entity("door")
            person_topic, person = heard.entity("walker-a last seen")

            def last_seen():
                payload = json.loads(wait_until(lambda: heard.on(person["state_topic"]))[-1])
                return datetime.fromisoformat(
                    jinja2.Template(person["value_template"]).render(value_json=payload)
                )

            wait_until(lambda: heard.on("gaitpipe/late"))
            assert last_seen() == datetime(2025, 3, 14, 9, tzinfo=UTC)
            assert not heard.on("gaitpipe/events") + heard.on(camera["state_topic"])

            event = hall.next_event()
            (fired,) = map(json.loads, wait_until(lambda: heard.on(camera["state_topic"])))
            assert (fired["event_type"], fired["subject"]) == ("named", "walker-a")
            assert fired["event_type"] in camera["event_types"]
            assert list(map(json.loads, heard.on("gaitpipe/events"))) == [event.record()]
            _, sensor = heard.entity("door state")
            assert heard.standing[sensor["state_topic"]] == "connected"
            assert heard.on(camera["availability_topic"]) == ["online"]
        wait_until(lambda: heard.on("gaitpipe/status") == ["online", "offline"])
        with listening(port) as later:
            assert {camera_topic, person_topic, person["state_topic"]} <= later.standing.keys()
            assert (
                not {"gaitpipe/events", "gaitpipe/late", camera["state_topic"]}
                & later.standing.keys()
            )
    assert re.fullmatch(r"homeassistant/event/[\w-]+/[\w-]+/config", camera_topic, re.ASCII)
    assert re.fullmatch(r"homeassistant/sensor/[\w-]+/[\w-]+/config", person_topic, re.ASCII)
    assert (person["device_class"], person["device"]) == ("timestamp", camera["device"])
    assert person["unique_id"] != camera["unique_id"]


@pytest.mark.parametrize("while_running", [True, False])
def test_an_erased_person_s_retained_topics_are_cleared(hall, port, tmp_path, while_running):
    def erase():
        with Gallery.open(hall.gallery) as gallery:
            gallery.remove("walker-a")

    with broker(tmp_path, port), listening(port) as heard:
        with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}/home", log_days=0):
            topic, person = heard.entity("walker-a last seen")
            hall.next_event()
            wait_until(lambda: heard.on(person["state_topic"]))
            if while_running:
                erase()
                wait_until(lambda: topic not in heard.standing)
        if not while_running:
            erase()
            with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}/home"):
                wait_until(lambda: not {topic, person["state_topic"]} & heard.standing.keys())
        with listening(port) as later:
            assert person["state_topic"] not in later.standing
            assert "walker-a" not in repr(later.standing)
            assert "walker-b" in repr(later.standing)


def test_last_seen_is_taken_back_when_the_user_corrects_the_event(hall, port, tmp_path):
    def last_seen():
        return json.loads(heard.standing.get(person["state_topic"], "{}"))

    with (
        broker(tmp_path, port),
        listening(port) as heard,
        hall.watching(mqtt=f"mqtt://127.0.0.1:{port}"),
    ):
        _, person = heard.entity("walker-a last seen")
        hall.next_event()
        wait_until(last_seen)
        with Gallery.open(hall.gallery) as gallery:
            gallery.log.confirm([each.id for each in gallery.log.events()], None)
        wait_until(lambda: last_seen() == {"time": None})
        hall.next_event()
        wait_until(lambda: last_seen()["time"])


def test_a_broker_that_is_down_holds_nothing_up_and_gets_no_stale_walk_as_live(
    hall, port, tmp_path, monkeypatch
):
    with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}") as log:
        with broker(tmp_path, port), listening(port) as heard:
            heard.entity("door")
        wait_until(lambda: hall.watch.broker.state.code == "broker_offline")
        monkeypatch.setattr(mqtt, "FRESH", 0)
        missed = hall.next_event()
        monkeypatch.setattr(mqtt, "FRESH", 600)
        with broker(tmp_path, port), listening(port) as heard:
            heard.entity("door")
            fresh = hall.next_event()
            wait_until(lambda: heard.on("gaitpipe/events"))
            assert heard.standing["gaitpipe/status"] == "online"
    assert [json.loads(each)["source"] for each in heard.on("gaitpipe/events")] == [
        fresh.result.source
    ]
    assert missed.result.source != fresh.result.source
    assert "broker_offline" in log.codes


def test_an_event_sent_into_a_dying_connection_is_sent_again(hall, port, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT", 2)
    with (
        broker(tmp_path, port),
        listening(port) as heard,
        weak_link(port) as (address, is_dying),
        hall.watching(mqtt=address) as log,
    ):
        heard.entity("door")
        is_dying.set()
        sent = [hall.next_event().record(), hall.next_event().record()]
        wait_until(lambda: len(heard.on("gaitpipe/cameras/door/pass")) == 2)
    assert list(map(json.loads, heard.on("gaitpipe/events"))) == sent
    assert not is_dying.is_set()
    assert "not_published" not in log.codes


def test_events_that_the_broker_never_gets_are_told_of(hall, port, monkeypatch):
    monkeypatch.setattr(mqtt, "MOST_WAITING", 1)
    with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}") as log:
        hall.next_event()
        hall.next_event()
        assert "too many" in log.wait_for_notice("not_published")
    assert "not acknowledged 1 of" in log.wait_for_notice("not_published", 2)


@pytest.mark.parametrize(("change", "subjects"), [("rename", ["walker-z"]), ("remove", [])])
def test_a_waiting_event_follows_its_person_and_goes_out_as_the_run_ends(
    hall, port, tmp_path, monkeypatch, change, subjects
):
    monkeypatch.setattr(mqtt, "FIRST_RETRY", 600)
    with ExitStack() as later:
        with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}") as log:
            log.wait_for_notice("broker_offline")
            hall.next_event()
            with Gallery.open(hall.gallery) as gallery:
                getattr(gallery, change)("walker-a", *subjects)
            later.enter_context(broker(tmp_path, port))
            heard = later.enter_context(listening(port))
        wait_until(lambda: "offline" in heard.on("gaitpipe/status"))
    assert [json.loads(each)["subject"] for each in heard.on("gaitpipe/events")] == subjects


def test_a_camera_keeps_its_entities_for_as_long_as_its_source_is_watched(gallery, port, tmp_path):
    def entities():
        texts = [text for topic, text in retained(port).items() if topic.endswith("/config")]
        return {json.loads(text)["name"] for text in texts if "/cameras/" in text}

    state = "gaitpipe/cameras/nvr/state"
    all_four = {"nvr", "nvr state", "nvr/yard", "nvr/yard state"}
    with broker(tmp_path, port):
        with publishing(port, gallery, "nvr", "nvr/yard") as listed:
            wait_until(lambda: entities() == all_four)
            del listed[0]
        assert (entities(), retained(port)[state]) == (all_four, "disconnected")
        with publishing(port, gallery, "nvr"):
            pass
        assert (entities(), retained(port)[state]) == (all_four, "connected")
        with publishing(port, gallery, "nvr2", sources=["nvr2"]):
            pass
        assert entities() == {"nvr2", "nvr2 state"}
        assert state not in retained(port)


def test_an_erased_name_leaves_the_event_entity_without_an_event(hall, port, tmp_path):
    def as_home_assistant_reads_it():
        """Return the events that the entity fires, and the attributes that it is left with."""
        template = jinja2.Template(camera["value_template"])
        events = [
            template.render(value_json=json.loads(each)) for each in heard.on(camera["state_topic"])
        ]
        attributes = json.loads(heard.standing.get(camera["json_attributes_topic"], "{}"))
        return list(map(json.loads, filter(None, events))), attributes.get("subject")

    with broker(tmp_path, port), listening(port) as heard:
        with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}"):
            _, camera = heard.entity("door")
            hall.next_event()
            wait_until(
                lambda: as_home_assistant_reads_it() == ([{"event_type": "named"}], "walker-a")
            )
        with Gallery.open(hall.gallery) as gallery:
            gallery.remove("walker-a")
        with hall.watching(mqtt=f"mqtt://127.0.0.1:{port}"):
            wait_until(lambda: as_home_assistant_reads_it() == ([{"event_type": "named"}], None))


@servers.needs_openssl
@pytest.mark.skipif(not shutil.which("mosquitto_passwd"), reason="needs `mosquitto_passwd`")
def test_the_broker_s_password_and_certificate_are_taken_as_a_camera_s(
    hall, port, tmp_path, monkeypatch
):
    pem, logins = self_signed(tmp_path / "broker.pem"), tmp_path / "logins"
    subprocess.run(["mosquitto_passwd", "-c", "-b", logins, USER, PASSWORD], check=True)
    address = f"mqtts://{USER}@127.0.0.1:{port}"
    with broker(tmp_path, port, f"password_file {logins}", f"certfile {pem}", f"keyfile {pem}"):
        for password, trust, said in [
            (PASSWORD, [], "not trusted"),
            ("letmein", [str(pem)], "refuses the login"),
            (PASSWORD, [str(pem)], "MQTT: connected"),
        ]:
            monkeypatch.setenv("GAITPIPE_MQTT_PASSWORD", password)
            with hall.watching(mqtt=address, trust=trust) as log:
                wait_until(lambda: said in repr(log.items))  # noqa: B023
            assert password not in repr(log.items)
