"""Backends and formats with a fault put in on purpose."""

from dataclasses import replace

from tokkit import plugin as p
from tokkit.engine.native import NativeBackend
from tokkit.storage.tokkit_file import TokkitFormat


class Wrapped(p.Runner):
    """The native runner under another name. Subclasses break one thing."""

    implementation = "faulty"

    def __init__(self, spec):
        self.spec = spec
        self.real = NativeBackend().load(p.RunRequest(spec=self.rewrite(spec)))

    def rewrite(self, spec):
        return spec

    def retype(self, text):
        return text

    def _request(self, request):
        return replace(request, texts=[self.retype(text) for text in request.texts])

    def encode_batch(self, request):
        return self.real.encode_batch(self._request(request))

    def segment_batch(self, request):
        return self.real.segment_batch(self._request(request))

    def decode_batch(self, request):
        return self.real.decode_batch(request)


class FaultyBackend(p.Backend):
    name = "faulty"
    runner = Wrapped

    def load(self, request):
        return self.runner(request.spec)


def backend(monkeypatch, **members):
    """A backend named "faulty" whose runner has these members in place of the right ones."""
    monkeypatch.setattr(FaultyBackend, "runner", type("Runner", (Wrapped,), members))
    return FaultyBackend()


class FaultyFormat(TokkitFormat):
    name = "faulty"
    suffixes = (".faulty",)

    def __init__(self, rewrite=lambda spec: spec, owner=None):
        self.rewrite, self.owner = rewrite, owner

    def write(self, request):
        return super().write(replace(request, spec=self.rewrite(request.spec)))

    def open_with_owner(self, request):
        return self.owner
