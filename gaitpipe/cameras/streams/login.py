"""Log in to a camera, and understand its refusals. RTSP has taken both over from HTTP.

Cameras are tested with FFmpeg, so where the standards leave a choice, this chooses as FFmpeg does.
"""

import base64
import hashlib
import re
import secrets

from ...addresses import Address
from ...errors import GaitpipeError
from .message_header import Head

PASSWORD_REFUSED = "password_refused"

_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}
_WORD = re.compile(r'([\w-]+)(?:\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*)))?')
"""The name of a scheme, or a parameter with its value in quotes or bare."""
_MOST_STALE = 3
"""Times that one request is repeated because the camera calls its own challenge stale."""

Challenge = dict[str, str]
"""The parameters of a login that a camera offers, and its "scheme"."""


class Login:
    """One connection's Basic or Digest login (RFC 7617 and 7616)."""

    def __init__(self, address: Address) -> None:
        self._user, self._passwords = address.user, address.passwords
        self._challenge: Challenge | None = None
        self._signed = 0
        """Requests that have answered this challenge."""
        self._tried = self._stale = 0
        """How often this request has been repeated with a new password, and with the same."""

    def sign(self, request: Head) -> Head:
        """Add the login, once the camera has asked for one."""
        if self._challenge is None:
            return request
        user, password = _as_latin(self._user or ""), _as_latin(self._passwords[0])
        if self._challenge["scheme"] == "basic":
            pair = base64.b64encode(f"{user}:{password}".encode("latin-1")).decode()
            return request.having("Authorization", f"Basic {pair}")
        self._signed += 1
        digest = _digest(self._challenge, user, password, request, self._signed)
        return request.having("Authorization", f"Digest {digest}")

    def must_repeat(self, answer: Head) -> bool:
        """Whether to sign the request and send it again. Raises if the camera has refused it."""
        try:
            if answer.status == 401:
                self._take_challenge(answer)
                return True
            self._take_verdict(answer)
        except GaitpipeError:
            self._tried = self._stale = 0
            raise
        self._tried = self._stale = 0
        return False

    def _take_challenge(self, answer: Head) -> None:
        if self._user is None:
            raise GaitpipeError(
                "it wants a password. Put the user's name in the address", PASSWORD_REFUSED
            )
        challenge = _choose(answer.get_all("WWW-Authenticate"))
        if self._tried and challenge.get("stale", "").lower() == "true":
            self._stale += 1
            if self._stale > _MOST_STALE:
                problem = "it calls all its own challenges stale. Check its clock, or restart it"
                raise GaitpipeError(problem, "disconnected")
        else:
            self._take_next_password()
        self._challenge, self._signed = challenge, 0

    def _take_next_password(self) -> None:
        """The order is the address's own, so the next connection begins with what worked."""
        if self._tried:
            self._passwords.append(self._passwords.pop(0))
        if self._tried == len(self._passwords):
            raise GaitpipeError(
                "it refuses the user or the password (401). Check both", PASSWORD_REFUSED
            )
        self._tried += 1

    def _take_verdict(self, answer: Head) -> None:
        if answer.status is not None and answer.status >= 300:
            raise _refusal(answer.status)
        if self._challenge is None:
            return
        # This password is right, so no later refusal is a reason to try another.
        self._passwords = self._passwords[:1]
        if following := re.search(r'nextnonce="?([^",]+)', answer.get("Authentication-Info")):
            self._challenge["nonce"], self._signed = following[1], 0


def _refusal(status: int) -> GaitpipeError:
    if status < 400:
        problem = "it redirects, which is never followed. Give the final address"
        return GaitpipeError(problem, "redirected")
    if status == 403:
        return GaitpipeError(
            "it forbids this user to watch (403). Check the user's rights", PASSWORD_REFUSED
        )
    if status == 404:
        return GaitpipeError(
            "it has no stream at that path (404). Check the address", "no_such_stream"
        )
    if status == 461:
        problem = "it refuses TCP and UDP (461), and multicast is never joined. Turn on unicast"
        return GaitpipeError(problem, "not_video")
    return GaitpipeError(f"it answers with the error {status}", "disconnected")


def _choose(offers: list[str]) -> Challenge:
    """A digest is preferred, since it keeps the password off the wire."""
    challenges = [each for offer in offers for each in _challenges(offer)]
    basic = [each for each in challenges if each["scheme"] == "basic"]
    digests = [each for each in challenges if each["scheme"] == "digest" and _hash_of(each)]
    if not basic + digests:
        raise GaitpipeError(
            "it asks for an unknown kind of login. Set it to Digest", PASSWORD_REFUSED
        )
    return (basic + digests)[-1]


def _challenges(offer: str) -> list[Challenge]:
    challenges: list[Challenge] = []
    for word in _WORD.finditer(offer):
        name, quoted, bare = word[1].lower(), word[2], word[3]
        if quoted is None and bare is None:
            challenges.append({"scheme": name})
        elif challenges:
            challenges[-1][name] = bare or re.sub(r"\\(.)", r"\1", quoted or "")
    return challenges


def _hash_of(challenge: Challenge) -> str | None:
    algorithm = challenge.get("algorithm") or "MD5"
    return _HASHES.get(algorithm.upper().removesuffix("-SESS"))


def _digest(challenge: Challenge, user: str, password: str, request: Head, count: int) -> str:
    def hashed(*parts: str) -> str:
        return hashlib.new(str(_hash_of(challenge)), ":".join(parts).encode("latin-1")).hexdigest()

    method, uri = request.first_line.split(" ")[:2]
    realm, nonce = challenge.get("realm", ""), challenge.get("nonce", "")
    own_nonce, number = secrets.token_hex(8), f"{count:08x}"
    is_session = challenge.get("algorithm", "").lower().endswith("-sess")
    is_counted = "auth" in re.split(r"[\s,]+", challenge.get("qop", ""))

    secret = hashed(user, realm, password)
    if is_session:
        secret = hashed(secret, nonce, own_nonce)
    nonces = [nonce, number, own_nonce, "auth"] if is_counted else [nonce]
    response = hashed(secret, *nonces, hashed(method, uri))

    fields = {"username": user, "realm": realm, "nonce": nonce, "uri": uri, "response": response}
    fields |= {key: challenge[key] for key in ("algorithm", "opaque") if challenge.get(key)}
    if is_counted:
        fields["qop"] = "auth"
    if is_counted or is_session:
        fields["cnonce"] = own_nonce
    written = ", ".join(f'{key}="{_escaped(value)}"' for key, value in fields.items())
    return f"{written}, nc={number}" if is_counted else written


def _escaped(value: str) -> str:
    return re.sub(r'(["\\])', r"\\\1", value)


def _as_latin(text: str) -> str:
    """Return the text whose Latin-1 is this one's UTF-8, as a `Head` holds it."""
    return text.encode(errors="surrogateescape").decode("latin-1")
