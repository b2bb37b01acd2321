"""The pages and routes by which devices are paired with the app, and revoked."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from ..devices import CODE_MINUTES, Devices
from ..errors import GaitpipeError
from . import pages
from .guard import COOKIE, PAIR, signed_in_device

router = APIRouter(include_in_schema=False)

_COOKIE_SECONDS = 400 * 24 * 3600
"""The longest that browsers allow."""
_LONGEST_FORM = 2000
"""Bytes. Anyone on the network may send the form."""


def _devices(request: Request) -> Devices:
    devices = request.scope.get("devices")
    if not isinstance(devices, Devices):
        raise GaitpipeError(
            "The app is open only to this computer, so it pairs no devices.", "no_such_path"
        )
    return devices


Paired = Annotated[Devices, Depends(_devices)]


@router.get(PAIR)
def pairing_form(request: Request, devices: Paired, code: str = "") -> Response:
    """Opening the link doesn't use up its code, since messengers open links to make previews."""
    if signed_in_device(request, devices):
        return RedirectResponse("/", 303)
    return pages.draw("pair", code=code, name="", problem="")


@router.post(PAIR)
async def pair(request: Request, devices: Paired) -> Response:
    form = await _read_form(request)
    name = form.get("name", "")
    try:
        secret = devices.pair(form.get("code", ""), name)
    except GaitpipeError as error:
        return pages.draw("pair", 403, code="", name=name, problem=str(error))
    response = RedirectResponse("/", 303)
    response.set_cookie(COOKIE, secret, max_age=_COOKIE_SECONDS, secure=True, httponly=True)
    return response


async def _read_form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LONGEST_FORM:
            raise GaitpipeError("That is too long for a code and a name.", "too_large")
    return dict(parse_qsl(body.decode(errors="replace")))


@router.get("/devices")
def devices_page(request: Request, page: pages.Page, devices: Paired, code: str = "") -> Response:
    return page.draw(
        "devices",
        devices=devices.all(),
        own=signed_in_device(request, devices),
        code=code if devices.accepts(code) else "",
        minutes=CODE_MINUTES,
    )


@router.post("/api/devices/code")
def new_code(devices: Paired) -> dict[str, str]:
    return {"id": devices.new_code()}


@router.delete("/api/devices/{device_id}")
def revoke(device_id: str, devices: Paired) -> dict[str, str]:
    devices.revoke(device_id)
    return {"id": device_id}
