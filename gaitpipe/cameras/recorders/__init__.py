"""Find the walks in a folder that a recorder writes its videos into, and report each of them once.

`recordings` runs on one thread for each folder. A video goes through these steps:

1. **It is found.** `listing` notices that a file is new or has changed. `video` reads its path and
   its header, and `video_index` finds the other videos of about the same time. `journal` says
   whether it has been read before.
2. **It waits for its turn** in `scheduler`, which reads videos in the order of their filming.
3. **It gets a camera and a date** from `cameras`, which makes it an `Excerpt`. `path_clues` and
   `series` group videos by their paths. `overlaps` and `comparison` check those groups against the
   pictures. `assignment` then names the camera, and `dating` finds the recorder's time zone.
   `layout` keeps what has been learnt in the gallery.
4. **It is read** by `reading`. If `joining` finds that it continues an earlier video, the end of
   that video is read again before it, so that a walk which spans both is found whole.
5. **Its walks are reported** by `reporting`, unless `journal` knows them from another video or from
   an earlier run.

Meanwhile `broken_videos` warns of files that can't be read, and `stalls` notices a recorder that
has stopped.

Three words have a special meaning here:

- A *label* names a camera within its folder. The camera `house/door` has the label `door`. A camera
  that bears the folder's own name has an empty label.
- A *series* is a group of videos whose paths are alike. Each series belongs to one camera.
- A *timeline* is a named time axis: a camera's clock, or the seconds from a video's first frame.
  Two walks can be compared only if their times are on the same timeline.
"""
