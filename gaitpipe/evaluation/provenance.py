"""What made a set of figures or features."""

from importlib.metadata import version

from ..stages.network import weights_digest
from ..stages.templates.embedding import weights_in_use


def provenance() -> dict[str, str]:
    """Return what it takes to repeat them: the release, and the start of each network's SHA-256."""
    weights = f"embedding:{weights_in_use().digest} refiner:{weights_digest('refiner')}"
    return {"version": version("gaitpipe"), "weights": weights}
