"""`gaitpipe devices`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from ..devices import CODE_MINUTES, Devices
from . import options, terminal

app = Typer(
    help="Pair phones with the app of `serve --host`, list them and revoke them.",
    no_args_is_help=True,
)


@app.command()
def pair(gallery: options.GalleryFile) -> None:
    """Print a code that pairs one more device."""
    terminal.say(_devices(gallery).new_code())
    terminal.note(
        f"Open the app on the new device, and enter that code within {CODE_MINUTES} minutes."
    )


@app.command("list")
def list_devices(gallery: options.GalleryFile) -> None:
    """Show the paired devices."""
    devices = _devices(gallery).all()
    if not devices:
        terminal.note("No device is paired.")
        return
    rows = [(device.id, device.name, f"{device.paired:%Y-%m-%d %H:%M}") for device in devices]
    terminal.table(["id", "name", "paired"], rows)


@app.command()
def revoke(device: Annotated[str, Argument(metavar="ID")], gallery: options.GalleryFile) -> None:
    """Sign a device out at once, and for good."""
    _devices(gallery).revoke(device)
    terminal.note(f"Revoked {device}.")


def _devices(gallery: Path) -> Devices:
    from ..gallery import Gallery

    # Opening it refuses a path that is no gallery.
    Gallery.open(gallery).close()
    return Devices(gallery)
