"""Training the gait network. Only this package needs PyTorch."""
