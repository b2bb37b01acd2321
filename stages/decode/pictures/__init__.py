"""Read clips that come as separate pictures, which may be photographs or masks.

    numbering   tells from their names which files are frames, and when each was taken
    image       reads one picture file
    sequence    reads a folder of them, a TIFF stack or an animated GIF as one clip
    array       reads a NumPy array as one clip
    masks       tells masks from photographs, and brings masks to 0 and 255

Only `numbering` can be imported without Pillow, which is slow to load.
"""
