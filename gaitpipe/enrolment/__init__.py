"""Put people's walks into a gallery."""
