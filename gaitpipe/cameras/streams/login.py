"""Log in to a camera, and understand its refusals. Both are the same in RTSP as in HTTP.

Cameras are tested with FFmpeg, so where the standards leave a choice, this chooses as FFmpeg does.
"""

import base64
import hashlib
import re
import secrets
from http import HTTPStatus

from ...addresses import Address
from ...errors import GaitpipeError
from .message_header import MessageHeader

PASSWORD_REFUSED = "password_refused"
UNSUPPORTED_TRANSPORT = 461
"""RTSP's status for refusing TCP or UDP."""

_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}
"""`hashlib`'s name for each algorithm."""
_TOKEN = re.compile(
    r'(?P<name>[\w-]+)(?:\s*=\s*(?:"(?P<quoted>(?:\\.|[^"\\])*)"|(?P<bare>[^\s,]*)))?'
)
"""The name of a scheme, or a parameter with its value."""
_NEXT_NONCE = re.compile(r'nextnonce="?(?P<nonce>[^",]+)')
_MOST_STALE = 3
"""Times that one request is repeated because the camera calls its own challenge stale."""

Challenge = dict[str, str]
"""The parameters of a login that a camera offers, and its "scheme"."""


class Login:
    """One connection's Basic or Digest login (RFC 7617 and 7616)."""

    def __init__(self, address: Address) -> None:
        self._user = address.user
        self._passwords = address.passwords
        """The first is in use. This is the address's own list, so its order outlasts the login."""
        self._challenge: Challenge | None = None
        self._nonce_count = 0
        """How many requests have answered this challenge."""
        self._passwords_tried = 0
        self._stale_answers = 0
        """Both count for the current request."""

    def sign(self, request: MessageHeader) -> MessageHeader:
        """Add the login to a request, once the camera has asked for one."""
        if self._challenge is None:
            return request
        user = _as_latin(self._user or "")
        password = _as_latin(self._passwords[0])
        if self._challenge["scheme"] == "basic":
            credentials = base64.b64encode(f"{user}:{password}".encode("latin-1")).decode()
            return request.with_field("Authorization", f"Basic {credentials}")
        self._nonce_count += 1
        digest = _digest(self._challenge, user, password, request, self._nonce_count)
        return request.with_field("Authorization", f"Digest {digest}")

    def must_repeat(self, answer: MessageHeader) -> bool:
        """Return whether to sign the request and send it again. Raise if it has been refused."""
        try:
            if answer.status == HTTPStatus.UNAUTHORIZED:
                self._take_challenge(answer)
                return True
            self._take_final_answer(answer)
        except GaitpipeError:
            self._end_request()
            raise
        self._end_request()
        return False

    def _end_request(self) -> None:
        self._passwords_tried = 0
        self._stale_answers = 0

    def _take_challenge(self, answer: MessageHeader) -> None:
        if self._user is None:
            problem = "it wants a password. Put the user's name in the address"
            raise GaitpipeError(problem, PASSWORD_REFUSED)
        challenge = _choose_challenge(answer.get_all("WWW-Authenticate"))
        # "Stale" means that the password was right, but the challenge has expired.
        is_stale = challenge.get("stale", "").lower() == "true"
        if self._passwords_tried and is_stale:
            self._stale_answers += 1
            if self._stale_answers > _MOST_STALE:
                problem = "it calls all its own challenges stale. Check its clock, or restart it"
                raise GaitpipeError(problem, "disconnected")
        else:
            self._take_next_password()
        self._challenge = challenge
        self._nonce_count = 0

    def _take_next_password(self) -> None:
        if self._passwords_tried:
            refused = self._passwords.pop(0)
            self._passwords.append(refused)
        if self._passwords_tried == len(self._passwords):
            problem = "it refuses the user or the password (401). Check both"
            raise GaitpipeError(problem, PASSWORD_REFUSED)
        self._passwords_tried += 1

    def _take_final_answer(self, answer: MessageHeader) -> None:
        if answer.status is not None and answer.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise _refusal(answer.status)
        if self._challenge is None:
            return
        # This password is right, so no later refusal is a reason to try another.
        self._passwords = self._passwords[:1]
        following = _NEXT_NONCE.search(answer.get("Authentication-Info"))
        if following:
            self._challenge["nonce"] = following["nonce"]
            self._nonce_count = 0


def _refusal(status: int) -> GaitpipeError:
    if status < HTTPStatus.BAD_REQUEST:
        problem = "it redirects, which is never followed. Give the final address"
        return GaitpipeError(problem, "redirected")
    if status == HTTPStatus.FORBIDDEN:
        problem = "it forbids this user to watch (403). Check the user's rights"
        return GaitpipeError(problem, PASSWORD_REFUSED)
    if status == HTTPStatus.NOT_FOUND:
        problem = "it has no stream at that path (404). Check the address"
        return GaitpipeError(problem, "no_such_stream")
    if status == UNSUPPORTED_TRANSPORT:
        problem = "it refuses TCP and UDP (461), and multicast is never joined. Turn on unicast"
        return GaitpipeError(problem, "not_video")
    return GaitpipeError(f"it answers with the error {status}", "disconnected")


def _choose_challenge(offers: list[str]) -> Challenge:
    """Return the last Digest, which keeps the password off the wire, or else the last Basic."""
    challenges = []
    for offer in offers:
        challenges += _parse_challenges(offer)
    digests = [each for each in challenges if each["scheme"] == "digest" and _hash_name(each)]
    basics = [each for each in challenges if each["scheme"] == "basic"]
    usable = digests or basics
    if not usable:
        problem = "it asks for an unknown kind of login. Set it to Digest"
        raise GaitpipeError(problem, PASSWORD_REFUSED)
    return usable[-1]


def _parse_challenges(offer: str) -> list[Challenge]:
    """Read one `WWW-Authenticate` field, which may offer several schemes."""
    challenges: list[Challenge] = []
    for token in _TOKEN.finditer(offer):
        name = token["name"].lower()
        if token["quoted"] is not None:
            value = re.sub(r"\\(.)", r"\1", token["quoted"])
        else:
            value = token["bare"]
        if value is None:
            challenges.append({"scheme": name})
        elif challenges:
            current = challenges[-1]
            current[name] = value
    return challenges


def _hash_name(challenge: Challenge) -> str | None:
    """Return None if the challenge's algorithm is unknown."""
    algorithm = challenge.get("algorithm") or "MD5"
    return _HASHES.get(algorithm.upper().removesuffix("-SESS"))


def _digest(
    challenge: Challenge, user: str, password: str, request: MessageHeader, nonce_count: int
) -> str:
    """Return the parameters of a Digest login."""

    def hashed(*parts: str) -> str:
        data = ":".join(parts).encode("latin-1")
        return hashlib.new(str(_hash_name(challenge)), data).hexdigest()

    method, uri = request.first_line.split(" ")[:2]
    realm = challenge.get("realm", "")
    nonce = challenge.get("nonce", "")
    client_nonce = secrets.token_hex(8)
    count = f"{nonce_count:08x}"
    is_session = challenge.get("algorithm", "").lower().endswith("-sess")
    has_qop = "auth" in re.split(r"[\s,]+", challenge.get("qop", ""))

    secret = hashed(user, realm, password)
    if is_session:
        secret = hashed(secret, nonce, client_nonce)
    nonces = [nonce, count, client_nonce, "auth"] if has_qop else [nonce]
    response = hashed(secret, *nonces, hashed(method, uri))

    fields = {"username": user, "realm": realm, "nonce": nonce, "uri": uri, "response": response}
    for echoed in ("algorithm", "opaque"):
        if challenge.get(echoed):
            fields[echoed] = challenge[echoed]
    if has_qop:
        fields["qop"] = "auth"
    if has_qop or is_session:
        fields["cnonce"] = client_nonce
    parameters = ", ".join(f'{name}="{_escaped(value)}"' for name, value in fields.items())
    return f"{parameters}, nc={count}" if has_qop else parameters


def _escaped(value: str) -> str:
    return re.sub(r'(["\\])', r"\\\1", value)


def _as_latin(text: str) -> str:
    """Return a text's UTF-8 bytes as Latin-1, which is how a `MessageHeader` holds them."""
    return text.encode(errors="surrogateescape").decode("latin-1")
