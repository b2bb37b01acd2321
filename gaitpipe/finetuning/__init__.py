"""Go on training the gait network on a user's own people, for `gaitpipe.train`.

Only this package needs PyTorch. The repository's `training/` folder, which makes the shipped
networks from nothing, uses the network and the optimisation loop from here.
"""
