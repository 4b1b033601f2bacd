import pytest

from tokkit.support.kernel import has_kernel, load_kernel


@pytest.fixture(autouse=True)
def kernel():
    if not has_kernel():
        pytest.skip("the kernel is not built")
    return load_kernel()


@pytest.fixture(params=["vectors", "portable"])
def each_path(request, kernel):
    kernel.allow_vectors(request.param == "vectors")
    yield
    kernel.allow_vectors(True)
