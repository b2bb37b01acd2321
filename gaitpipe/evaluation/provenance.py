"""What a reader needs to get the same figures again."""

from importlib.metadata import version

from ..stages.network import weights_digest


def provenance() -> dict[str, str]:
    """The release, and the start of the SHA-256 of each network's file."""
    weights = " ".join(f"{name}:{weights_digest(name)}" for name in ("embedding", "refiner"))
    return {"version": version("gaitpipe"), "weights": weights}
