"""Kept apart from `fakes`, so that the processes that tests start needn't import pytest."""

import sys

import pytest

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions, links or limits")
