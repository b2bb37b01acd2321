"""Prepare decoded pictures: grey, without black bars, and with the camera's movement known."""
