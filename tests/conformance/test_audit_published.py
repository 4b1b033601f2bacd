import pytest

import tokkit


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "splitter"),
        ("google/flan-t5-small", "splitter"),
        ("distilbert/distilgpt2", None),
    ],
)
def test_published_models(name, stage):
    report = tokkit.audit(f"hf://{name}")
    stages = {cause.stage for cause in report.differences if cause.subject == "AutoTokenizer"}
    assert "AutoTokenizer" in report.versions
    assert stage in stages if stage else report.ok
