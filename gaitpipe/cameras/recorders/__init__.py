"""Turn the videos in a recorder's folder into passes."""
