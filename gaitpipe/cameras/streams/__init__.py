"""Cameras that send a stream: connect, log in, and receive their packets."""
