"""Each job, written once for the Python API, the command line and the web app.

A use case is a generator. It takes a `Runner`, which says how clips are read, shows progress and
can cancel the work. It yields results as they come, and its warnings among them as `Notice`s.
"""
