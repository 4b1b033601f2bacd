"""The `native` backend: the reference's results, through the C++ kernel."""

from dataclasses import replace

from tokkit.contracts.algorithm import TrainRequest
from tokkit.engine.reference import ReferenceBackend
from tokkit.kernel import has_kernel
from tokkit.spec import Spec


class NativeBackend(ReferenceBackend):
    """The C++ kernel, with Python for any stage that it lacks."""

    name = "native"

    def train(self, request: TrainRequest) -> Spec:
        return request.algorithm.train(replace(request, use_kernel=has_kernel()))
