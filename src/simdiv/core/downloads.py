"""Fetches one file over HTTP. It appears whole and checked, or not at all."""

import os
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader

from simdiv import __version__
from simdiv.core.files import checksum_of, replacing
from simdiv.core.progress import progress

LONGEST_WAIT = 60  # seconds; a server that asks for more ends the download
_ATTEMPTS = 3
_TIMEOUTS = (3, 30)  # seconds to connect, and between two pieces of a file
_PIECE_BYTES = 1 << 16


class DownloadError(Exception):
    """The message is the cause alone."""


class _DamagedInTransit(DownloadError):
    """Worth another attempt."""


class _PoliteRetry(Retry):
    RETRY_AFTER_STATUS_CODES = Retry.RETRY_AFTER_STATUS_CODES | {403}  # GitHub's answer at a rate limit

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        try:
            seconds = super().get_retry_after(response)
        except InvalidHeader:
            return None
        if seconds and seconds > LONGEST_WAIT:
            asked = response.headers["Retry-After"][:40]
            raise DownloadError(f"the server says Retry-After: {asked}, and simdiv waits at most {LONGEST_WAIT} s")
        return seconds


def mirrored(url: str, folder: str, name: str) -> str:
    mirror = os.environ.get("SIMDIV_MIRROR", "").rstrip("/")
    return f"{mirror}/{folder}/{name}" if mirror else url


def download(url: str, target: Path, checksum: str | None, algorithm: str = "md5") -> None:
    retry = _PoliteRetry(
        _ATTEMPTS - 1, status_forcelist=(429, 500, 502, 503, 504), backoff_factor=0.5, raise_on_status=False
    )
    with requests.Session() as session:
        session.headers["User-Agent"] = f"simdiv/{__version__}"
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        # urllib3 retries only until a body starts to arrive.
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                with replacing(target) as draft:
                    _save(session, url, draft)
                    _check(draft, checksum, algorithm)
                return
            except _DamagedInTransit:
                if not attempts_left:
                    raise
            except OSError as error:  # requests' errors too
                unreachable = isinstance(error, requests.ConnectionError)
                raise DownloadError(type(error).__name__ if unreachable else str(error)[:200]) from error


def _save(session: requests.Session, url: str, draft: Path) -> None:
    with session.get(url, stream=True, timeout=_TIMEOUTS) as response:
        response.raise_for_status()
        size = response.raw.length_remaining or 0
        with draft.open("wb") as file, progress(draft.name, size, "B") as advance:
            try:
                for piece in response.iter_content(_PIECE_BYTES):
                    advance(file.write(piece))
            except requests.RequestException as error:
                raise _DamagedInTransit("the transfer broke off") from error


def _check(draft: Path, checksum: str | None, algorithm: str) -> None:
    with draft.open("rb") as file:
        # No original file is markup. Content-Type cannot decide: servers often get it wrong.
        if file.read(_PIECE_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
            raise DownloadError("the server sent a web page instead")
    if checksum and (found := checksum_of(draft, algorithm)) != checksum:
        raise _DamagedInTransit(f"its {algorithm.upper()} checksum is {found}, not {checksum}")
