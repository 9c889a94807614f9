import re

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = [link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())]
    targets = [(page.parent / path if path else page, anchor) for path, _, anchor in links]
    assert not [path.name for path, _ in targets if not path.exists()]
    assert not [(path.name, anchor) for path, anchor in targets if anchor and anchor not in anchors(path)]
