import shutil
import socket
import threading
from contextlib import ExitStack, closing

import pytest
import uvicorn

from gaitpipe.batch import Runner
from gaitpipe.web.server import create_app
from gaitpipe.web.service import Service, Settings
from gaitpipe.web.workspace import workspace
from tests.gaitpipe.passes import log_passes
from tests.gaitpipe.web.serving import Client


@pytest.fixture
def gallery(enrolled, tmp_path):
    """A copy of the sample people's gallery, alone in its folder."""
    (tmp_path / "home").mkdir()
    return shutil.copy(enrolled, tmp_path / "home" / "people.db")


@pytest.fixture
def start_app(quick, gallery):
    """Call it with any settings to serve the gallery from this process. It returns a client."""
    with ExitStack() as stack:

        def start(access="secret", **options):
            folder = stack.enter_context(workspace(gallery))
            options.setdefault("runner", Runner(jobs=1))
            settings = Settings(gallery=gallery, **options)
            service = stack.enter_context(closing(Service(settings, folder)))
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            config = uvicorn.Config(
                create_app(service, access), log_config=None, lifespan="off", ws="none"
            )
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            link = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            if isinstance(access, str):
                link += f"{access}/"
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return stack.enter_context(Client(link))

        yield start


@pytest.fixture
def app(start_app):
    return start_app()


@pytest.fixture
def probe(walks):
    """Gives the walk file of a sample probe, such as `walker-a`."""
    return lambda name: next((walks / "probes" / name).glob("*.npz"))


@pytest.fixture
def unknown(gallery, probe):
    """Logs a kept, unknown walk of each of these probes, and gives the events' ids."""

    def log(*names, **answer):
        answer |= {"subject": None, "decision": "unknown"}
        events = log_passes(gallery, map(probe, names), **answer)
        return [event.id for event in events]

    return log
