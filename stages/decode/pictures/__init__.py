"""Read clips that come as separate pictures, which may be photographs or masks.

    folder      a folder of numbered picture files
    stack       a TIFF stack or an animated GIF
    array       a NumPy array, in memory or in a file
    sequence    what those three share: it times their pictures and leaves out bad ones
    masks       tells masks from photographs, and brings masks to 0 and 255
    image       reads one picture file
    numbering   tells from their names which files are frames, and when each was taken

Only `numbering` can be imported without Pillow, which is slow to load.
"""
