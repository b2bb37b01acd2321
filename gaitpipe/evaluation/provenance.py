"""What a reader needs to get the same figures again."""

from importlib.metadata import version

from ..stages.network import weights_digest
from ..stages.templates.embedding import weights_in_use


def provenance() -> dict[str, str]:
    """The release, and the start of the SHA-256 of each network's file."""
    weights = f"embedding:{weights_in_use().digest} refiner:{weights_digest('refiner')}"
    return {"version": version("gaitpipe"), "weights": weights}
