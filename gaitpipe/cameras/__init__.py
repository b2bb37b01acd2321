"""Sources that never end: cameras, pipes, and folders that a recorder writes into."""
