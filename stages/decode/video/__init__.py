"""Read videos with FFmpeg. Files and live cameras share everything here but `file`.

In the order in which a video passes through them:

    file             opens a file, seeks in it, and runs the rest
    container        opens a file or a stream, and chooses its video stream
    damage           reads the packets, and notices a file that is damaged or cut off
    preroll          finds the earlier packets that a video cut from a longer one depends on
    reader           turns packets into pictures, by means of the next five
    spare_frames     chooses the frames of a fast video that needn't be decoded
    idle/            skips the packets of an empty scene
    decoder          decodes packets to frames
    single_packets   decodes one packet alone, without disturbing the decoder
    conversion       turns a frame into an upright grey picture with its chroma
    timestamps       mends faulty timestamps into strictly increasing seconds

A *packet* is one frame as it is stored, a *frame* is what FFmpeg decodes it to, and a *picture* is
our array of it. A timestamp is in *ticks* of the stream's time base, or in seconds.
"""
