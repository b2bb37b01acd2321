"""Tell Home Assistant, or any other MQTT client, who has walked by.

`mqtt` keeps the connection to the broker. `home_assistant` says what must be published, from the
messages that `entities` spells out and from what `people` knows of the gallery.
"""
