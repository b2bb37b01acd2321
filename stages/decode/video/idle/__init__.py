"""Skip the decoding of an empty scene, which is most of what a fixed camera records.

While a scene is still, its packets are held back and only *probed*. A probe decodes either a key
frame, to compare it with the one before, or a *glimpse*: a predicted frame, decoded alone.

    skipper     holds the packets back, and then either decodes or drops them
    probes      chooses which packets to probe
    stillness   tells whether the scene has changed from one key frame to the next
    glimpse     tells whether anything moves in a predicted frame
"""
