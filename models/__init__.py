"""From samples to scores. Nothing here knows about video."""
