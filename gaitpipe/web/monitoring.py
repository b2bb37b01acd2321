"""The routes that show how the cameras are doing: the health check, and their latest pictures."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from ..cameras.status import CONNECTED
from .api.common import App
from .api.media import scene
from .guard import HEALTH

router = APIRouter(include_in_schema=False)


@router.api_route(HEALTH, methods=["GET", "HEAD"])
def health(service: App) -> Response:
    """Say whether all is well, with the cameras in the order of the Live page.

    Anyone who reaches the port may ask, so the answer holds only codes and counts.
    """
    cameras = []
    for camera in service.cameras.records():
        unusable = {why.code: why.passes for why in camera.unusable}
        cameras.append({"state": camera.state, "unusable": unusable})
    troubles = [trouble.code for trouble in service.cameras.troubles]
    is_well = not troubles and all(camera["state"] == CONNECTED for camera in cameras)
    status = 200 if is_well else 503
    return JSONResponse({"ok": is_well, "cameras": cameras, "troubles": troubles}, status)


@router.get("/cameras/{number}/picture.jpg")
def camera_picture(number: int, service: App) -> Response:
    camera = service.cameras.by_number.get(number)
    return scene(camera.preview() if camera else None)
