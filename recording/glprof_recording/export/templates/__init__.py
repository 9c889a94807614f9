"""The web pages' templates. Every value that goes into one is escaped."""

import jinja2


def render(page: str, /, **values: object) -> str:
    loader = jinja2.PackageLoader(__name__, "")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return environment.get_template(f"{page}.html.j2").render(values)
