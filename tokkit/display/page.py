"""Renders self-contained HTML pages."""

from typing import Any

from tokkit.display.text import code_points, quoted, visible


def render_page(package: str, template: str, **values: Any) -> str:
    """Render `templates/<template>` of `package`, which may extend "base.html".

    Every value is HTML-escaped. The filters `visible`, `quoted` and `code_points` are on hand.
    """
    import jinja2

    loaders = [jinja2.PackageLoader(name) for name in (package, "tokkit.display")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(visible=visible, quoted=quoted, code_points=code_points)
    environment.filters["number"] = "{:,}".format
    return environment.get_template(template).render(values) + "\n"
