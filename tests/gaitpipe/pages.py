"""Read a page back as a browser would."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
from PIL import Image


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements = []
        self._words = []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self._words)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words += data.split()

    def all(self, tag, **wanted):
        """Return the attributes of each element with this tag and the `wanted` attributes."""
        with_tag = [attributes for name, attributes in self.elements if name == tag]
        return [attributes for attributes in with_tag if wanted.items() <= attributes.items()]

    def pictures(self, **wanted):
        pictures = []
        for image in self.all("img", **wanted):
            _, encoded = image["src"].split(",", maxsplit=1)
            file = io.BytesIO(base64.b64decode(encoded))
            pictures.append(np.asarray(Image.open(file).convert("RGB")))
        return pictures

    def assert_self_contained(self):
        for _, attributes in self.elements:
            for key in attributes.keys() & {"src", "href"}:
                assert attributes[key].startswith(("data:", "#"))
        assert not self.all("script")
        policies = self.all("meta", **{"http-equiv": "Content-Security-Policy"})
        assert "default-src 'none'" in policies[0]["content"]
