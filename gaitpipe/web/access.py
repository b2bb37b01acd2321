"""What the cameras show to a page and to a monitor, and the pages on which devices are paired."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from ..cameras.status import CONNECTED
from ..devices import CODE_MINUTES, Devices
from ..errors import GaitpipeError
from . import pages
from .api.common import App
from .api.media import scene
from .guard import COOKIE, HEALTH, PAIR

router = APIRouter(include_in_schema=False)

_COOKIE_SECONDS = 400 * 24 * 3600
"""The longest that browsers allow."""
_LONGEST_FORM = 2000
"""Bytes. Anyone on the network may send the form."""


def _devices(request: Request) -> Devices:
    if not isinstance(devices := request.scope.get("devices"), Devices):
        raise GaitpipeError(
            "The app is open only to this computer, so it pairs no devices.", "no_such_path"
        )
    return devices


Paired = Annotated[Devices, Depends(_devices)]


@router.api_route(HEALTH, methods=["GET", "HEAD"])
def health(service: App) -> Response:
    """Anyone who reaches the port may ask, so it holds only codes and counts. Cameras are in Live's order."""
    cameras = [
        {"state": each.state, "unusable": {why.code: why.passes for why in each.unusable}}
        for each in service.cameras.records()
    ]
    troubles = [each.code for each in service.cameras.troubles]
    is_well = not troubles and all(each["state"] == CONNECTED for each in cameras)
    return JSONResponse(
        {"ok": is_well, "cameras": cameras, "troubles": troubles}, 200 if is_well else 503
    )


@router.get("/cameras/{number}/picture.jpg")
def camera_picture(number: int, service: App) -> Response:
    camera = service.cameras.by_number.get(number)
    return scene(camera.preview() if camera else None)


@router.get(PAIR)
def pairing_form(request: Request, devices: Paired, code: str = "") -> Response:
    """Opening the link uses nothing up, since messengers open links to make previews."""
    if devices.signed_in_by(request.cookies.get(COOKIE, "")):
        return RedirectResponse("/", 303)
    return pages.draw("pair", code=code, name="", problem="")


@router.post(PAIR)
async def pair(request: Request, devices: Paired) -> Response:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LONGEST_FORM:
            raise GaitpipeError("That is too long for a code and a name.", "too_large")
    form = dict(parse_qsl(body.decode(errors="replace")))
    try:
        secret = devices.pair(form.get("code", ""), form.get("name", ""))
    except GaitpipeError as error:
        return pages.draw("pair", 403, code="", name=form.get("name", ""), problem=str(error))
    response = RedirectResponse("/", 303)
    response.set_cookie(COOKIE, secret, max_age=_COOKIE_SECONDS, secure=True, httponly=True)
    return response


@router.get("/devices")
def devices_page(request: Request, page: pages.Page, devices: Paired, code: str = "") -> Response:
    own = devices.signed_in_by(request.cookies.get(COOKIE, ""))
    code = code if devices.accepts(code) else ""
    return page.draw("devices", devices=devices.all(), own=own, code=code, minutes=CODE_MINUTES)


@router.post("/api/devices/code")
def new_code(devices: Paired) -> dict[str, str]:
    return {"id": devices.new_code()}


@router.delete("/api/devices/{device_id}")
def revoke(device_id: str, devices: Paired) -> dict[str, str]:
    devices.revoke(device_id)
    return {"id": device_id}
