"""Put people's walks into a gallery.

`labels` says whose each clip is, and `clips` judges their walks and adds the sound ones. `earlier`
compares new walks with those that a person had before. `teaching` enrols single walks that the
user has named in the app.
"""
