"""From video to walks to templates. Nothing here knows about identities."""
