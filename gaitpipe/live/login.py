"""Log in to a camera, and understand its refusals. RTSP has taken both over from HTTP."""

import base64
import hashlib
import re
import secrets
from email.message import Message

from ..addresses import Address
from ..errors import GaitpipeError

PASSWORD_REFUSED = "password_refused"

_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}
_PARAMETER = re.compile(r'(\w+)\s*=\s*(?:"([^"]*)"|([^\s,]*))')


class Login:
    """One connection's Basic or Digest login (RFC 7617 and 7616). No password is tried twice."""

    def __init__(self, address: Address) -> None:
        self._user, self._passwords = address.user, address.passwords
        self._challenge: dict[str, str] | None = None
        """A digest's parameters, or none for Basic. None until the camera asks for a login."""
        self._tries = self._requests = 0

    def headers(self, method: str, uri: str) -> dict[str, str]:
        if self._challenge is None:
            return {}
        if self._challenge:
            return {"Authorization": f"Digest {self._digest(self._challenge, method, uri)}"}
        pair = f"{self._user}:{self._passwords[0]}".encode(errors="surrogateescape")
        return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}

    def must_repeat(self, status: int, headers: Message) -> bool:
        """Whether to send the request again, with a login. Raises if that would be no use."""
        if 300 <= status < 400:
            raise GaitpipeError("it redirects, which is never followed. Give the final address", "redirected")
        if status != 401:
            self._tries = 0
            return False
        if self._user is None:
            raise GaitpipeError("it wants a password. Put the user's name in the address", PASSWORD_REFUSED)
        if self._tries:
            self._passwords.append(self._passwords.pop(0))
        if self._tries == len(self._passwords):
            raise GaitpipeError("it refuses the user or the password (401). Check both", PASSWORD_REFUSED)
        self._challenge, self._requests = _choose(headers.get_all("WWW-Authenticate", [])), 0
        self._tries += 1
        return True

    def _digest(self, challenge: dict[str, str], method: str, uri: str) -> str:
        def hashed(*parts: object) -> str:
            text = ":".join(map(str, parts)).encode(errors="surrogateescape")
            return hashlib.new(_HASHES[challenge.get("algorithm", "MD5").upper()], text).hexdigest()

        self._requests += 1
        quoted = {key: value for key, value in challenge.items() if key in ("realm", "nonce", "opaque")}
        bare = {key: value for key, value in challenge.items() if key == "algorithm"}
        nonces = [challenge["nonce"]]
        if "qop" in challenge:
            quoted["cnonce"], bare["nc"], bare["qop"] = secrets.token_hex(8), f"{self._requests:08x}", "auth"
            nonces += [bare["nc"], quoted["cnonce"], bare["qop"]]
        secret = hashed(self._user, challenge.get("realm", ""), self._passwords[0])
        response = hashed(secret, *nonces, hashed(method, uri))
        fields = {"username": self._user, **quoted, "uri": uri, "response": response}
        return ", ".join([*(f'{k}="{v}"' for k, v in fields.items()), *(f"{k}={v}" for k, v in bare.items())])


def refusal(status: int) -> GaitpipeError:
    if status == 403:
        return GaitpipeError("it forbids this user to watch (403). Check the user's rights", PASSWORD_REFUSED)
    if status == 404:
        return GaitpipeError("it has no stream at that path (404). Check the address", "no_such_stream")
    return GaitpipeError(f"it answers with the error {status}", "disconnected")


def _choose(offers: list[str]) -> dict[str, str]:
    """A digest is preferred, since it keeps the password off the wire."""
    schemes = re.split(r"(?i)(?:^|,)\s*(basic|digest)\b", ",".join(map(str, offers)))[1:]
    for parameters in schemes[1::2]:
        challenge = {key.lower(): quoted or bare for key, quoted, bare in _PARAMETER.findall(parameters)}
        if "nonce" in challenge and challenge.get("algorithm", "MD5").upper() in _HASHES:
            return challenge
    if "basic" not in map(str.lower, schemes[::2]):
        raise GaitpipeError("it asks for an unknown kind of login. Set it to Digest", PASSWORD_REFUSED)
    return {}
