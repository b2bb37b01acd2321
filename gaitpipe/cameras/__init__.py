"""Sources that never end: cameras, pipes, and folders that a recorder writes into.

`sources` turns what the user names into sources, and gives each a thread. A source is either one of
the `streams` or one of the `recorders`' folders. It runs the pipeline for its cameras (`camera`),
and leaves each walk that it finds in the `inbox`.

`usecases.watch` takes the walks from there, identifies them, and logs each as an event.
`home_automation` publishes those events.
"""
