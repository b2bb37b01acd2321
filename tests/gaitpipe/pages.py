"""Read a page back as a browser would."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
from PIL import Image


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self._words = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self._words)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words += data.split()

    def all(self, tag, **wanted):
        return [
            found
            for name, found in self.elements
            if name == tag and wanted.items() <= found.items()
        ]

    def pictures(self, **wanted):
        files = (
            base64.b64decode(image["src"].partition(",")[2]) for image in self.all("img", **wanted)
        )
        return [np.asarray(Image.open(io.BytesIO(file)).convert("RGB")) for file in files]

    def assert_self_contained(self):
        links = [
            found[key] for _, found in self.elements for key in ("src", "href") if key in found
        ]
        assert all(link.startswith(("data:", "#")) for link in links)
        assert not self.all("script")
        assert (
            "default-src 'none'"
            in self.all("meta", **{"http-equiv": "Content-Security-Policy"})[0]["content"]
        )
