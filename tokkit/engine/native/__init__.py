"""The `native` backend: the reference's results, through the C++ kernel."""

import warnings
from dataclasses import replace
from functools import cache

from tokkit.contracts.algorithm import TrainRequest
from tokkit.contracts.backend import Runner, RunRequest
from tokkit.engine.reference import ReferenceBackend
from tokkit.spec import Spec
from tokkit.support.kernel import has_kernel


class NativeBackend(ReferenceBackend):
    """The C++ kernel, with Python for any stage that it lacks."""

    name = "native"

    def load(self, request: RunRequest) -> Runner:
        if not has_kernel():
            _warn_once()
            return super().load(request)
        from tokkit.engine.native.runner import NativeRunner

        return NativeRunner(request.spec)

    def train(self, request: TrainRequest) -> Spec:
        if not has_kernel():
            _warn_once()
        return request.algorithm.train(replace(request, use_kernel=has_kernel()))


@cache
def _warn_once() -> None:
    warnings.warn(
        "tokkit was installed without its C++ kernel, so it runs in Python: the ids are the same, "
        "but it is far slower. Install a C++20 compiler, then install tokkit again.",
        RuntimeWarning,
        stacklevel=2,
    )
