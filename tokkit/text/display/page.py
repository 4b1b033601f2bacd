"""Renders self-contained HTML pages."""

import re
from typing import Any

from tokkit.text.display.text import code_points, quoted, visible


def render_page(package: str, template: str, **values: Any) -> str:
    """Render `templates/<template>` of `package`, which may extend "base.html".

    Every value is HTML-escaped. The filters `visible`, `quoted`, `code_points`, `sentence` and
    `number` are on hand.
    """
    import jinja2

    loaders = [jinja2.PackageLoader(name) for name in (package, "tokkit.text.display")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(visible=visible, quoted=quoted, code_points=code_points)
    environment.filters["sentence"] = _sentence
    environment.filters["number"] = "{:,}".format
    return environment.get_template(template).render(values) + "\n"


def _sentence(text: str) -> str:
    """`visible`, with each quotation isolated, so that right-to-left ones keep their order."""
    from markupsafe import Markup

    parts = re.split(r'("(?:[^"\\]|\\.)*")', visible(text))
    parts[1::2] = [Markup('<bdi dir="ltr">{}</bdi>').format(part) for part in parts[1::2]]
    return Markup().join(parts)
