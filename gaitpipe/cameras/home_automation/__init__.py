"""Tell Home Assistant, or any other MQTT client, who has walked by."""
