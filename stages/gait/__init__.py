"""Turn tracks into walks, or say why they are none.

Read it in this order. `extract` runs the tracker, and `findings` takes each track apart into
`passes`: stretches between stops and turns. `assemble` makes a walk or a refusal of one pass. It
gets the gait cycle from `tempo`, and asks `quality` and `steps` whether a person is walking.
"""
