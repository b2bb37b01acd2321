"""`serve --host`: TLS or a proxy, and devices that pair once."""

import os
import ssl
import sys

import httpx
import pytest

from gaitpipe.devices import Devices
from gaitpipe.errors import GaitpipeError
from gaitpipe.web.endpoint import Endpoint
from gaitpipe.web.guard import COOKIE, Pairing
from tests.gaitpipe.cameras.servers import needs_openssl, self_signed
from tests.gaitpipe.web.serving import served

PAGE = {"Accept": "text/html"}


@needs_openssl
@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_a_device_pairs_once_stays_signed_in_and_can_be_revoked(gallery, tmp_path, cli):
    pem = self_signed(tmp_path / "app.pem", "IP:127.0.0.2")
    options = "--host", "127.0.0.2", "--port", "0", "--tls-cert", pem
    trust = ssl.create_default_context(cafile=pem)
    with httpx.Client(verify=trust, trust_env=False, timeout=120) as phone:
        with served(gallery, *options) as app:
            origin, code = app.link.split("/pair?code=")
            assert phone.get(f"{origin}/api/people").json()["code"] == "not_paired"
            assert phone.get(origin, headers=PAGE).headers["location"] == "/pair"
            assert code in phone.get(app.link).text
            paired = phone.post(f"{origin}/pair", data={"code": code, "name": "<b>Phone"})
            cookie = paired.headers["set-cookie"].split("; ")
            assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(cookie)
            again = phone.post(f"{origin}/pair", data={"code": code, "name": "Again"})
            assert again.status_code == 403
            with pytest.raises(httpx.TransportError):
                phone.get(f"{origin}/health".replace("https", "http"))
        with served(gallery, *options) as app:
            origin = app.link.split("/pair")[0]
            assert "walker-a" in phone.get(origin, headers=PAGE).text
            assert "&lt;b&gt;Phone (this one)" in phone.get(f"{origin}/devices").text
            listing = cli("devices", "list", "--gallery", gallery).out.splitlines()
            device = listing[1].split()[0]
            assert cli("devices", "revoke", device, "--gallery", gallery).status == 0
            assert phone.get(f"{origin}/api/people").status_code == 403


def test_behind_a_proxy_only_its_address_and_its_site_are_answered(start_app, gallery):
    devices = Devices(gallery)
    site = {"Origin": "https://gait.example"}
    other_site = {"Origin": "https://other.example"}
    endpoint = Endpoint(proxy="https://Gait.example:443/", proxy_from="127.0.0.0/8")
    app = start_app(access=Pairing(devices, endpoint))
    for path in (
        "",
        "api/people",
        "static/main.js",
        "cameras/1/picture.jpg",
        "devices",
        "openapi.json",
    ):
        assert app.get(path, headers={"Cookie": f"{COOKIE}=made-up"}).status_code == 403
    assert app.get("health").status_code == 200
    assert app.post("pair", content=bytes(5000)).status_code == 413
    form = {"code": devices.new_code().lower(), "name": "Phone"}
    assert app.post("pair", data=form, headers=other_site).status_code == 403
    paired = app.post("pair", data=form, headers=site)
    signed_in = {"Cookie": paired.headers["set-cookie"].split(";")[0]}

    code = app.post("api/devices/code", headers=site | signed_in).json()["id"]
    second = devices.pair(code, "Tablet")
    foreign = app.post("api/devices/code", headers=other_site | signed_in)
    assert foreign.json()["code"] == "foreign_site"
    app.delete(f"api/devices/{devices.signed_in_by(second).id}", headers=site | signed_in)
    assert [device.name for device in devices.all()] == ["Phone"]

    endpoint = Endpoint(proxy="https://gait.example", proxy_from="127.0.0.9")
    elsewhere = start_app(access=Pairing(devices, endpoint))
    assert elsewhere.get("api/people", headers=signed_in).json()["code"] == "not_the_proxy"


def test_a_code_expires_and_no_secret_is_stored(gallery):
    devices = Devices(gallery)
    secret = devices.pair(devices.new_code(), "Phone")
    code = devices.new_code()
    files = list(gallery.parent.glob("*.devices/*"))
    for file in files:
        stored = file.name + file.read_text(encoding="utf-8")
        assert secret not in stored
        assert code not in stored
        os.utime(file, (0, file.stat().st_mtime - 601))
    with pytest.raises(GaitpipeError, match="minutes old"):
        devices.pair(code, "Late")
    assert devices.signed_in_by(secret).name == "Phone"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "127.0.0.2"}, "unencrypted"),
        ({"proxy": "http://gait.example"}, "https://"),
        ({"proxy": "https://gait.example/app"}, "no path"),
        ({"host": "cupboard.invalid", "proxy": "https://gait.example"}, "bypass"),
        ({"proxy": "https://gait.example", "proxy_from": "nas"}, "Write the proxy's"),
        ({"certificate": __file__}, "PEM"),
    ],
)
def test_an_unsafe_or_mistaken_endpoint_is_refused_before_anything_listens(settings, cause):
    with pytest.raises(GaitpipeError, match=cause):
        Endpoint(**settings)
