"""From video to walks to templates. Nothing here knows about identities.

Each stage is a function of plain arrays. In the order of the papers:

    read_video            a clip's pictures and times
    to_gray               a colour picture to a grey one
    median_background     the empty scene, from frames with a walker in them
    subtract_background   the mask of what differs from it
    clean_mask            that mask, opened and closed
    largest_blob          the walker alone
    is_whole              whether all of the walker is in view
    normalise             the walker, centred in 64x64
    centred_silhouettes   the same for a whole pass, facing right
    width_signal          each silhouette's width over its height
    width_period          the length of a gait cycle
    gait_phase            each frame's place in that cycle
    gait_energy_image     the mean silhouette
    fourier_template      a cycle's silhouettes, summed with complex weights
    key_poses             each step's silhouettes with the feet apart and together
    seven_ellipses        the ellipses of one pose
    pose_features         the same as 36 numbers
"""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported when first used, to keep start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
