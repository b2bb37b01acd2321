"""Turn tracks into walks, or say why they are none.

Read it in this order. `extract` runs the tracker, and takes each track apart into `passes`.
`assemble` makes a walk of one pass: it gets the silhouettes from `normalise` and their gait cycle from
`tempo`, and asks `quality` and `steps` whether they show a person walking.
"""
