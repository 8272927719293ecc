import re
import tomllib

import pytest

from docs.generate import ROOT, generated
from sayonce.config.settings import Settings

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]


def without_code(page):
    return re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_what_is_generated_is_up_to_date(house):
    stale = [path.name for path, text in generated().items() if path.read_text() != text]
    assert not stale, "Run python -m docs.generate"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", without_code(page)):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name}" not in readme] == []


def test_every_example_of_settings_is_valid(house):
    examples = [one for page in PAGES for one in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)]
    assert (
        [Settings(**tomllib.loads(example)).model_fields_set for example in examples].count(set()) == 0 < len(examples)
    )


@pytest.mark.parametrize(("readme", "language"), [("README.md", "en"), ("README.zh.md", "zh")])
def test_the_readmes_transcript_is_from_the_demo(house, readme, language):
    transcript = re.search(r"```text\n(.*?)```", (ROOT / readme).read_text(), re.DOTALL)[1]
    shown = [line.strip() for line in house.run("demo", "--language", language).stdout.split("\n")]
    undated = [line.strip() for line in transcript.split("\n") if " · " not in line and line.strip() != "…"]
    assert [line for line in undated if line not in shown] == []
