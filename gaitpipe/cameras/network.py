"""Connect straight to the host that the user named, check its certificate, and say why that fails."""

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
_IGNORE_DATES = 0x200000
"""OpenSSL's X509_V_FLAG_NO_CHECK_TIME. A camera dates its certificate by a clock that was not yet set."""


class Trust:
    """A certificate is accepted if an authority vouches for it, or if the user has named it."""

    def __init__(self, named: Sequence[str] = ()) -> None:
        """Each is a SHA-256 fingerprint, or a PEM file with a server's certificate or an authority's."""
        self._pins: set[str] = set()
        self._certificates = b""
        for each in named:
            if re.fullmatch(
                r"[0-9a-f]{64}", digits := each.lower().removeprefix("sha256").replace(":", "")
            ):
                self._pins.add(digits)
            else:
                certificates = _read_certificates(Path(each))
                self._pins.update(map(_fingerprint, certificates))
                self._certificates += b"".join(certificates)

    def context(self, address: Address) -> ssl.SSLContext:
        """Return the TLS settings that accept this host only if it is who it should be."""
        if self._pins and _fingerprint(certificate := _certificate_of(address)) in self._pins:
            pinned = _lenient_context()
            pinned.load_verify_locations(cadata=certificate)
            pinned.verify_flags = ssl.VerifyFlags(ssl.VERIFY_X509_PARTIAL_CHAIN | _IGNORE_DATES)
            return pinned
        context = ssl.create_default_context()
        # Python on macOS has no authorities of its own.
        context.load_verify_locations(certifi.where(), cadata=self._certificates or None)
        return context


def dial(address: Address, trust: Trust) -> socket.socket:
    """No proxy is ever asked, since it would see the password and the pictures."""
    context = trust.context(address) if address.is_secure else None
    plain = socket.create_connection((address.host, address.port), TIMEOUT)
    return context.wrap_socket(plain, server_hostname=address.host) if context else plain


@contextmanager
def explained(address: Address) -> Iterator[None]:
    """Turn a failure of the connection, or of FFmpeg, into an error that gives its cause."""
    try:
        yield
    except av.ExitError:
        # That is how PyAV's timeout ends a wait.
        raise GaitpipeError(explain(TimeoutError(), address)) from None
    except av.FFmpegError as error:
        raise GaitpipeError(
            f"its stream can't be read ({error.strerror})", "disconnected"
        ) from None
    except OSError as error:
        raise GaitpipeError(explain(error, address)) from None


def explain(error: OSError, address: Address) -> Reason:
    match error:
        case ssl.SSLCertVerificationError():
            try:
                fingerprint = _fingerprint(_certificate_of(address))
            except OSError as second:
                return explain(second, address)
            return Reason(
                "bad_certificate",
                f"its certificate is not trusted ({error.verify_message}). If its SHA-256 fingerprint should "
                f"be {fingerprint}, name that as trusted",
            )
        case TimeoutError():
            return Reason("disconnected", f"it has sent nothing for {TIMEOUT:g} s")
        case ssl.SSLError(reason=str(cause)) if "EOF" not in cause:
            return Reason("bad_tls", f"TLS failed ({cause.lower()}). Check that this port uses TLS")
        case socket.gaierror():
            return Reason(
                "disconnected", f"no host called {address.host} was found. Check the address"
            )
    return Reason("disconnected", f"the connection failed ({error.strerror or error})")


def _certificate_of(address: Address) -> bytes:
    """Ask for the certificate on a connection of its own, over which nothing is sent."""
    context = _lenient_context()
    context.verify_mode = ssl.CERT_NONE
    plain = socket.create_connection((address.host, address.port), TIMEOUT)
    with context.wrap_socket(plain, server_hostname=address.host) as secure:
        return secure.getpeercert(binary_form=True) or b""


def _lenient_context() -> ssl.SSLContext:
    """A camera's own certificate seldom bears its address, and often has a short key."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.set_ciphers("DEFAULT:@SECLEVEL=1")
    return context


def _read_certificates(file: Path) -> list[bytes]:
    try:
        blocks = _PEM.findall(file.read_text(encoding="latin-1"))
        certificates = list(map(ssl.PEM_cert_to_DER_cert, blocks))
        _lenient_context().load_verify_locations(cadata=b"".join(certificates))
    except (OSError, ValueError) as error:
        raise GaitpipeError(
            f"{file} is neither a SHA-256 fingerprint nor a readable PEM certificate ({error}).",
            "bad_trust",
        ) from error
    return certificates


def _fingerprint(certificate: bytes) -> str:
    return hashlib.sha256(certificate).hexdigest()
