"""Files as people save them give the same result as clean ones, or a message that names the cause."""

import json

import pytest

from relay.base import UsageError

SAVED = {
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


def complaint_about(house, file, content):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    result = house.run("rules")
    assert result.exit_code == 2
    assert "hush" not in result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('language =\xa0"zh"', "NO-BREAK SPACE"),
        ('language ＝ "zh"', "FULLWIDTH EQUALS SIGN"),
        ("[telegram]\r\ntoken = “hush”", "LEFT DOUBLE QUOTATION MARK"),
        ("[telegram]\nallow = [1，2]", "FULLWIDTH COMMA"),
        ("[agents.pm]\naliases = 小创", '"quotes"'),
        ('```toml\nlanguage = "zh"\n```', "Remove the ```"),
        ('[telegram]\ntoken = "hush"\n[Telegram]\nallow = [1]', "`Telegram` twice"),
        ('language = "zh"'.encode("utf-16-le"), "not UTF-8"),
        ('[telegram]\ntoken = ["hush"]', "`telegram.token`"),
        ("a = " + "[" * 5_000, "nested too deeply"),
        ("a = " + "1" * 5_000, "not valid TOML"),
    ],
    ids=range(11),
)
def test_what_is_wrong_with_a_config_is_named(house, config, cause):
    assert cause in complaint_about(house, house.home.config_file, config)


@pytest.mark.parametrize("allow", ['["telegram:12"]', '["*"]', '"12 34"', "[12.0]", "true", '[""]'])
def test_a_sender_id_that_could_match_nobody_is_refused(house, allow):
    assert "`telegram.allow`" in complaint_about(house, house.home.config_file, f"[telegram]\nallow = {allow}")


@pytest.mark.parametrize("allow", ['[12, "34"]', '["１２", " 34 "]', '"12、34"', '"12; 34;"'])
def test_sender_ids_are_read_however_they_are_typed(house, allow):
    house.home.config_file.write_text(f'timezone = " UTC "\n[telegram]\nallow = {allow}')
    settings = house.home.settings()
    assert (settings.telegram.allow, settings.timezone) == (("12", "34"), "UTC")


@pytest.mark.parametrize(
    "line",
    [
        "{}: hush",
        "{}:hush",
        "{} hush",
        "{}＝hush",
        "{}",
        "set {}=hush",
        '$env:{}="hush"',
        '{}="hush',
        "{}=“hush”",
        "\u200b{}=hush",
    ],
)
def test_an_env_line_that_would_be_dropped_or_misread_is_named(house, line):
    content = "# tokens\n\n" + line.format("SAYONCE_DISCORD__TOKEN")
    assert "SAYONCE_DISCORD__TOKEN=value" in complaint_about(house, house.home.env_file, content)


@pytest.mark.parametrize("saved", SAVED)
def test_an_env_file_may_hold_comments_and_lines_for_other_programs(house, saved):
    lines = "# SAYONCE_LANGUAGE: zh\n\nset -a\nA=$SAYONCE_HOME\nMY_SAYONCE_X=1\nSAYONCE_LANGUAGE=\n"
    lines += '  export sayonce_discord__token = "abc" # mine\n'
    house.home.env_file.write_bytes(SAVED[saved](lines))
    settings = house.home.settings()
    assert (settings.discord.token.get_secret_value(), settings.language) == ("abc", "en")


def test_an_env_file_in_utf_16_is_named(house):
    house.home.env_file.write_bytes("SAYONCE_LANGUAGE=zh".encode("utf-16-le"))
    with pytest.raises(UsageError, match=r"\.env is not UTF-8"):
        house.home.settings()


@pytest.mark.parametrize("name", ["小智\ud83d", "小智\0", "\x1b[32m小智\x1b[0m", "小智\r\n"], ids=range(4))
def test_an_agent_answers_to_its_name_whatever_clings_to_it(house, name):
    roster = {"agents": {"entries": {"algo": {"name": name}, "pm": {}}}}
    (house.openclaw / "openclaw.json").write_text(json.dumps(roster))
    house.run("remember", "小智：别用表情")
    assert house.holders("别用表情", "AGENTS.md") == ["algo"]


def test_an_openclaw_config_in_utf_16_is_named(house):
    (house.openclaw / "openclaw.json").write_bytes("{}".encode("utf-16"))
    assert "is not UTF-8" in house.run("status").stdout


@pytest.mark.parametrize("rule_id", ["R12", "r12", "12", 12])
def test_an_export_edited_by_hand_or_by_a_script_is_read(house, rule_id):
    text = "\x1b[32mNo emoji\x1b[0m"
    rule = {"id": rule_id, "text": text, "count": "2", "agents": [" PM ", "ｏｐｓ", 7], "said_by": 123}
    (house.root / "a.json").write_text(json.dumps({"format": "1", "rules": [rule]}))
    house.run("import", str(house.root / "a.json"), "--yes")
    assert [(one.id, one.count, one.scope) for one in house.rules()] == [("R12", 2, ("7", "ops", "pm"))]
    assert house.texts() == ["No emoji"]


@pytest.mark.parametrize("saved", SAVED)
def test_markdown_is_imported_alike_however_it_is_saved(house, saved):
    text = "---\nnote: x\n\nnever use this as a rule\n\nmore: y\n---\n## Rules\n- 报价用美元\n  - 含税\n"
    (house.root / "a.md").write_bytes(SAVED[saved](text))
    house.run("import", str(house.root / "a.md"), "--yes")
    assert house.texts() == ["报价用美元; 含税"]


@pytest.mark.parametrize("saved", SAVED)
def test_a_note_reads_alike_however_it_is_saved(house, saved):
    note = "---\ntitle: Tuesday at work\n---\n## Done\n- Shipped the pricing page\n"
    house.write("pm", "memory/2026-04-07.md", SAVED[saved](note))
    agents = house.run_json("brief", "--date", "2026-04-07")["agents"]
    items = [(item["kind"], item["text"], item["source"]) for agent in agents for item in agent["items"]]
    assert items == [("done", "Shipped the pricing page", "memory/2026-04-07.md:5")]


def test_a_line_pasted_from_a_terminal_is_still_a_bullet(house):
    house.write("pm", "memory/2026-04-07.md", "## Done\n\x1b[32m- Shipped the pricing page\x1b[0m\n")
    agents = house.run_json("brief", "--date", "2026-04-07")["agents"]
    assert [item["text"] for agent in agents for item in agent["items"]] == ["Shipped the pricing page"]


@pytest.mark.parametrize("encoding", ["utf-16", "gbk"])
def test_a_note_in_another_encoding_is_named_and_not_quoted_as_noise(house, encoding):
    house.write("pm", "memory/2026-04-07.md", "## 已完成\n- 完成了分割模型下载\n".encode(encoding))
    briefing = house.run("brief", "--date", "2026-04-07").stdout
    assert "UTF-8" in briefing
    assert "\ufffd" not in briefing
