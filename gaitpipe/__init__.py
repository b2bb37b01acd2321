"""Recognise enrolled people by their walk.

import gaitpipe

gaitpipe.enroll("sample_videos/people", "people.db")
for result in gaitpipe.identify("sample_videos/probes", "people.db"):
    print(result.source, result.decision, result.subject)
"""

import lazy_loader

# The public names are listed in __init__.pyi, and the calls among them are defined in api/.
# Each is imported when it is first used, to keep start-up short.
_exported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    return _exported(name)
