"""What the video shows of a walk besides its outline: the outfit, and the camera's view."""
