"""The notices of what the kernel links are installed beside it."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("name", "holder", "last_words"),
    [
        ("nanobind", "Wenzel Jakob", "POSSIBILITY OF SUCH DAMAGE."),
        ("robin_map", "Thibaut Goetghebuer-Planchon", "OTHER DEALINGS IN THE SOFTWARE."),
    ],
)
def test_each_notice_is_there_from_its_holder_to_its_end(name, holder, last_words):
    kernel = pytest.importorskip("tokkit._kernel")
    path = Path(kernel.__file__).with_name("licenses") / f"{name}.txt"
    notice = " ".join(path.read_text("utf-8").split())
    assert holder in notice
    assert notice.endswith(last_words)
