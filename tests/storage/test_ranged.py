"""GGUF files at hf:// addresses, with a server on loopback standing in for the Hub."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

import tokkit
from support.gguf_files import byte_level, write
from tokkit import FormatError
from tokkit.cli.app import run

COMMIT = "0123abcd" * 5


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server.hub, unquote(urlsplit(self.path).path)
        files = {str(p.relative_to(hub.remote)): p for p in hub.remote.rglob("*") if p.is_file()}
        sizes = {name: file.stat().st_size for name, file in files.items()}
        if "/tree/" in path:
            tree = [{"type": "file", "path": n, "size": s, "oid": "0"} for n, s in sizes.items()]
            return self.answer(200, json.dumps(tree).encode())
        if path.startswith("/api/"):
            return self.answer(200, json.dumps({"id": "org/name", "sha": COMMIT}).encode())
        name = path.partition(f"/resolve/{COMMIT}/")[2]
        if path.startswith("/org/"):
            if name not in files:
                return self.answer(404, b"", **{"X-Error-Code": "EntryNotFound"})
            return self.answer(302, b"", Location=f"/storage{self.path}")
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        hub.ranges.append((name, last + 1))
        with files[name].open("rb") as file:
            if not hub.heeds_ranges:
                return self.answer(200, file.read(1 << 24))
            file.seek(first)
            self.answer(206 if first < sizes[name] else 416, file.read(last + 1 - first))

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.hub = hub = SimpleNamespace(remote=tmp_path / "remote", ranges=[], heeds_ranges=True)
    hub.remote.mkdir()
    endpoint = f"http://127.0.0.1:{server.server_port}"
    settings = {
        "ENDPOINT": endpoint,
        "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_ASSETS_CACHE": str(tmp_path / "assets"),
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_OFFLINE": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")

    def put(name, settings=None, **options):
        (path := hub.remote / name).parent.mkdir(exist_ok=True)
        with write(path, byte_level() if settings is None else settings, **options).open("ab") as f:
            f.truncate(40 << 30)
        return path

    hub.put = put
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield hub
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("heeds_ranges", [True, False])
def test_only_the_metadata_is_fetched_and_only_once(heeds_ranges, hub, monkeypatch):
    hub.heeds_ranges = heeds_ranges
    template = "".join(map(str, range(500_000)))
    hub.put("sub [1]/m.gguf", more={"tokenizer.chat_template": template})
    for is_offline in False, False, True:
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_offline)
        for address in "hf://org/name/sub [1]/m.gguf", "hf://org/name/sub [1]":
            assert tokkit.load(address).spec.metadata["chat_template"] == template
    assert [end >> 20 for _, end in hub.ranges] == [1, 2, 4]


def test_one_of_many_quantizations_is_fetched(hub):
    for label in "Q4_K_M", "UD-IQ2_XXS", "f16", "BF16-00001-of-00002":
        hub.put(f"m-7B-{label}.gguf")
    for name in "m-7B-BF16-00002-of-00002.gguf", "mmproj-F16.gguf", "imatrix.gguf":
        hub.put(name, {})
    for address in "hf://org/name", "hf://org/name/m-7B-BF16-00002-of-00002.gguf":
        assert tokkit.load(address).encode("ab") == [256]
    assert [name for name, _ in hub.ranges] == ["m-7B-BF16-00001-of-00002.gguf"]


def test_several_models_need_a_name_only_if_their_tokenizers_differ(hub, tmp_path):
    for name in "small-Q8_0.gguf", "large-Q8_0.gguf":
        hub.put(name)
        hub.put(f"other/{name}", byte_level([f"a {name[0]}"]))
    assert tokkit.load("hf://org/name").encode("ab") == [256]
    with pytest.raises(FormatError, match="several tokenizers"):
        tokkit.load("hf://org/name/other")
    assert tokkit.load("hf://org/name/other/small-Q8_0.gguf").encode("as") == [256]


def test_a_named_format_fetches_a_head_whatever_the_name(hub):
    hub.put("model.bin")
    assert tokkit.load("hf://org/name/model.bin", format="gguf").encode("ab") == [256]


def test_a_missing_or_cut_file(hub):
    with hub.put("cut.gguf").open("ab") as file:
        file.truncate(500)
    with pytest.raises(FormatError, match=r"hf://org/name/cut\.gguf.*cut short"):
        tokkit.load("hf://org/name/cut.gguf")
    with pytest.raises(FormatError, match="Check the file's name"):
        tokkit.load("hf://org/name/other.gguf")


def test_a_command_fetches_a_head_too(hub, tmp_path):
    hub.put("m.gguf")
    assert run(["convert", "hf://org/name", str(tmp_path / "out.tokkit")]) == 0
    assert tokkit.load(tmp_path / "out.tokkit").encode("ab") == [256]


def test_an_audit_compares_the_heads(hub):
    hub.put("small-Q8_0.gguf")
    hub.put("large-Q8_0.gguf", byte_level(pre="qwen2"))
    report = tokkit.audit("hf://org/name")
    assert {cause.stage for cause in report.differences} >= {"normalizer"}
    assert max(end for _, end in hub.ranges) <= 1 << 20
