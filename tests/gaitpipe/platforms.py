"""Kept apart from `fakes`, so that the processes that tests start needn't import pytest."""

import sys

import pytest

posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="needs POSIX permissions, links or limits"
)
moves_open_files = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows can't rename or delete a file that is being read"
)
needs_pgmpy = pytest.mark.skipif(
    sys.version_info >= (3, 15), reason="pgmpy doesn't run on this Python"
)
