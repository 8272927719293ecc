import json

import pytest

pytestmark = pytest.mark.small_team

MEMORY = """---
tags: [rules]
---
# Memory

## Customers
- Acme bought three cameras
- Never call customers "dear"

## 用户偏好
1. 报价用美元
2. 周报要包含：
   - 进度
   - 风险

```
- not a rule
```

**Red lines**
- [ ] No posting without
  a review
- The password is hunter42

## Servers
Staging is at 10.0.0.7.
"""
FOUND = [
    'Never call customers "dear"',
    "报价用美元",
    "周报要包含： 进度; 风险",
    "No posting without a review",
]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_import_previews_first_and_adopts_once(house, saved):
    file = house.root / "TOOLS.md"
    file.write_bytes(saved(MEMORY))
    preview = house.run("import", str(file)).stdout
    assert all(text in preview for text in [*FOUND, "credential", "--yes"])
    assert ("hunter42" in preview, house.texts()) == (False, [])
    house.run("import", str(file), "--yes")
    assert "here already" in house.run("import", str(file), "--yes").stdout
    assert [(rule.text, rule.count, rule.private) for rule in house.rules()] == [(text, 1, False) for text in FOUND]
    assert file.read_bytes() == saved(MEMORY)


@pytest.mark.small_team("ops")
@pytest.mark.parametrize(("flags", "holders"), [((), []), (("--shared",), ["pm"])])
def test_what_comes_from_memory_md_is_private_unless_shared(house, flags, holders):
    house.write("ops", "MEMORY.md", MEMORY)
    house.run("import", str(house.path("ops", "MEMORY.md")), "--section", "## servers", "--agent", "pm", "-y", *flags)
    assert house.texts() == ["Staging is at 10.0.0.7."]
    assert house.holders("Staging", "AGENTS.md") == holders


def test_an_export_brings_everything_back_after_the_database_is_lost(house):
    for said in (
        "remember gone",
        "remember 别用表情",
        "remember 别用表情",
        "pin R2",
        "remember secret --private --agent pm",
    ):
        house.run(*said.split())
    house.run("until", "R3", "7d")
    house.run("forget", "R1")
    rules, file = house.rules(), house.root / "rules.json"
    house.run("export", str(file))
    assert house.run("export", str(file)).exit_code == 1
    house.restart()
    (house.home.path / "sayonce.db").unlink()
    house.run("import", str(file), "--yes")
    assert house.rules() == rules
    assert house.run("sync").exit_code == 0


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.json", b'{"rules": [{"text": "ok"}, {"count": 1}]}', "rules.1.text"),
        ("a.json", b'[{"text": "a", "Private": true}]', "Private"),
        ("a.json", b'[{"text": "a", "until": "9999-12-31T23:59:59Z"}]', "until"),
        ("a.json", b'{"rules": [', "not JSON"),
        ("a.json", json.dumps({"format": 2, "rules": []}).encode(), "format"),
        ("a.md", "## 规则\n- 别用表情".encode("gbk"), "not UTF-8"),
        ("a.md", b"x" * (2 * 1024 * 1024 + 1), "2 MB"),
        ("a.md", b"# Diary\n- It rained", "--section"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_explained_and_imports_nothing(house, name, content, complaint):
    (house.root / name).write_bytes(content)
    result = house.run("import", str(house.root / name), "--yes")
    assert (result.exit_code != 0, complaint in result.stderr, house.texts()) == (True, True, [])


def test_import_keeps_bans_banning_and_loses_neither_code_nor_table_rows(house):
    text = "## Rules\n- Deploy with:\n  ```\n  make ship\n  ```\n\n| When | Do |\n|-|-|\n| Friday | rest |\n\n"
    text += "Never do these:\n-\xa0force push\n- Don't skip tests\n## 禁止\n- 删除生产数据\n"
    (house.root / "TOOLS.md").write_text(text)
    house.run("import", str(house.root / "TOOLS.md"), "--yes")
    assert house.texts() == [
        "Deploy with: `make ship`",
        "When: Friday; Do: rest",
        "Never do these: force push",
        "Don't skip tests",
        "禁止: 删除生产数据",
    ]


def test_import_does_not_read_our_own_block_back(house):
    house.say("/private never mention my illness")
    house.run("import", str(house.path("pm", "MEMORY.md")), "--shared", "--yes")
    assert house.holders("illness", "AGENTS.md") == []


def test_a_json_import_knows_agents_by_name_and_names_one_that_it_does_not_know(house):
    house.run("remember", "be brief", "--agent", "pm")
    house.run("export", str(file := house.root / "rules.json"))
    exported = json.loads(file.read_text())
    exported["rules"][0] |= {"text": "cite sources", "agents": ["小智", "nobody"]}
    file.write_text(json.dumps(exported))
    assert "nobody: no agent has this id" in house.run("import", str(file), "--yes").stdout
    assert house.holders("cite sources", "AGENTS.md") == ["algo"]
