"""Connect straight to the host that the user named, check its certificate, and explain failures."""

import hashlib
import re
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import av
import certifi

from ..addresses import Address
from ..errors import GaitpipeError
from ..stages.reason import Reason

TIMEOUT = 10.0
"""Seconds that the other side may take to answer, or stay silent, before it is given up."""

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)
_FINGERPRINT = re.compile(r"[0-9a-f]{64}")
_IGNORE_DATES = 0x200000
"""OpenSSL's X509_V_FLAG_NO_CHECK_TIME. A camera makes its certificate before its clock is set."""


class Trust:
    """Accepts a certificate if an authority vouches for it, or if the user has named it.

    Args:
        named: SHA-256 fingerprints, or PEM files with a server's certificate or an authority's.
    """

    def __init__(self, named: Sequence[str] = ()) -> None:
        self._fingerprints: set[str] = set()
        self._certificates = b""
        for text in named:
            digits = text.lower().removeprefix("sha256").replace(":", "")
            if _FINGERPRINT.fullmatch(digits):
                self._fingerprints.add(digits)
                continue
            for certificate in _read_certificates(Path(text)):
                self._fingerprints.add(_fingerprint(certificate))
                self._certificates += certificate

    def context(self, address: Address) -> ssl.SSLContext:
        """Return the TLS settings that accept this host only if it is who it should be."""
        if self._fingerprints:
            certificate = _certificate_of(address)
            if _fingerprint(certificate) in self._fingerprints:
                return _context_that_accepts_only(certificate)
        context = ssl.create_default_context()
        # Python on macOS has no authorities of its own.
        context.load_verify_locations(certifi.where(), cadata=self._certificates or None)
        return context


def dial(address: Address, trust: Trust) -> socket.socket:
    """Open a connection. No proxy is asked, since it would see the password and the pictures."""
    context = trust.context(address) if address.is_secure else None
    plain = socket.create_connection((address.host, address.port), TIMEOUT)
    return context.wrap_socket(plain, server_hostname=address.host) if context else plain


@contextmanager
def explaining_errors(address: Address) -> Iterator[None]:
    """Turn a failure of the connection, or of FFmpeg, into an error that gives its cause."""
    try:
        yield
    except av.ExitError:
        # That is how PyAV's timeout ends a wait.
        raise GaitpipeError(explain(TimeoutError(), address)) from None
    except av.FFmpegError as error:
        problem = f"its stream can't be read ({error.strerror})"
        raise GaitpipeError(problem, "disconnected") from None
    except OSError as error:
        raise GaitpipeError(explain(error, address)) from None


def explain(error: OSError, address: Address) -> Reason:
    """Return the cause of a failed connection, with its remedy."""
    match error:
        case ssl.SSLCertVerificationError():
            try:
                fingerprint = _fingerprint(_certificate_of(address))
            except OSError as second:
                return explain(second, address)
            return Reason(
                "bad_certificate",
                f"its certificate is not trusted ({error.verify_message}). "
                f"If its SHA-256 fingerprint should be {fingerprint}, name that as trusted",
            )
        case TimeoutError():
            return Reason("disconnected", f"it has sent nothing for {TIMEOUT:g} s")
        case ssl.SSLError(reason=str(cause)) if "EOF" not in cause:
            return Reason("bad_tls", f"TLS failed ({cause.lower()}). Check that this port uses TLS")
        case socket.gaierror():
            problem = f"no host called {address.host} was found. Check the address"
            return Reason("disconnected", problem)
    return Reason("disconnected", f"the connection failed ({error.strerror or error})")


def _certificate_of(address: Address) -> bytes:
    """Ask for the certificate on a connection of its own, over which nothing is sent."""
    context = _lenient_context()
    context.verify_mode = ssl.CERT_NONE
    plain = socket.create_connection((address.host, address.port), TIMEOUT)
    with context.wrap_socket(plain, server_hostname=address.host) as secure:
        return secure.getpeercert(binary_form=True) or b""


def _context_that_accepts_only(certificate: bytes) -> ssl.SSLContext:
    context = _lenient_context()
    context.load_verify_locations(cadata=certificate)
    context.verify_flags = ssl.VerifyFlags(ssl.VERIFY_X509_PARTIAL_CHAIN | _IGNORE_DATES)
    return context


def _lenient_context() -> ssl.SSLContext:
    """Allow for a camera's own certificate, which seldom bears its address or has a long key."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.set_ciphers("DEFAULT:@SECLEVEL=1")
    return context


def _read_certificates(file: Path) -> list[bytes]:
    try:
        blocks = _PEM.findall(file.read_text(encoding="latin-1"))
        certificates = [ssl.PEM_cert_to_DER_cert(block) for block in blocks]
        # Loading them shows whether they are certificates at all.
        _lenient_context().load_verify_locations(cadata=b"".join(certificates))
    except (OSError, ValueError) as error:
        raise GaitpipeError(
            f"{file} is neither a SHA-256 fingerprint nor a readable PEM certificate ({error}).",
            "bad_trust",
        ) from error
    return certificates


def _fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()
