"""From templates to scores. Nothing here knows about video."""
