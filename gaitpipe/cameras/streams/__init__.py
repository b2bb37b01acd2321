"""Cameras that send a stream: connect, log in, and find the walks in what they send.

Three modules carry every stream:

- `stream` connects again and again, runs the pipeline, and reports the walks.
- `receiver` takes one connection's packets on a thread of its own, and queues them.
- `footage` decodes and dates those packets for the pipeline.

The others open a connection. `rtsp`, `http`, `rtmp` and `local` each give an `OpenStream`. RTSP and
HTTP share `login` and `message_header`. RTSP also uses `rtsp_messages`, and HTTP `fetch` and `hls`.
"""
