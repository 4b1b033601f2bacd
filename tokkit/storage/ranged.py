"""Fetches the start of a large file on the Hub, in ranges that double."""

import io
from http import HTTPStatus
from typing import Any

from tokkit.contracts.format import Format

_FIRST_RANGE = 1 << 20
_LARGEST_RANGE = 1 << 23


def read_head(url: str, format: Format) -> bytes:
    """As much of the file as `format` reads."""
    remote = _RemoteFile(url)
    stream = io.BufferedReader(remote)
    format.skim(stream)
    return bytes(remote.fetched[: stream.tell()])


class _RemoteFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self._url = url
        self._position = 0
        self.fetched = bytearray()

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position == len(self.fetched):
            size = min(max(self._position, _FIRST_RANGE), _LARGEST_RANGE)
            self.fetched += self._range(self._position, self._position + size)
        data = self.fetched[self._position : self._position + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _range(self, start: int, end: int) -> bytearray:
        from huggingface_hub import constants
        from huggingface_hub.utils import (  # type: ignore[attr-defined]
            build_hf_headers,
            hf_raise_for_status,
            http_stream_backoff,
        )

        wanted = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        data = bytearray()
        with http_stream_backoff(
            "GET",
            self._url,
            headers=build_hf_headers(headers=wanted),
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
        ) as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return data
            hf_raise_for_status(response)
            # A mirror may ignore the range, and send the file from its start.
            first = start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
            for chunk in response.iter_bytes():
                data += chunk
                if first + len(data) >= end:
                    break
        return data[start - first : end - first]
