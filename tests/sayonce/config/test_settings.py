import pytest


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ('langauge = "zh"', "Unknown setting `langauge`. Did you mean `language`?"),
        ('[telegram]\ntokn = "123:hush"', "`telegram.tokn`. Did you mean `token`?"),
        ('[agents.writer]\nworkspce = "x"', "`agents.writer.workspce`. Did you mean `workspace`?"),
        ('_env_file = "x"', "Unknown setting `_env_file`"),
        ('language = "fr"', "`language` is wrong"),
        ('timezone = "Beijing"', "Asia/Shanghai"),
        ('[briefing]\nschedule = "6am"', "`briefing.schedule`"),
        ('[briefing]\nto = ["-100123"]', "PLATFORM:ID"),
        ('[telegram]\nproxy = "socks5://me:hush@host:1"', "`telegram.proxy`"),
        ('[telegram]\nallow = ["@me"]', "not a user name"),
        ('telegram = "123:hush"', "must be a table, written [telegram]"),
        ("language = “zh”", "line 1"),
        ('database_url = "hush"', "`database_url`"),
        ('database_url = "sqlite://"', "`database_url`"),
        ('[telegram]\nproxy = "http://me:hush/x@host:1"', "`telegram.proxy`"),
        ('[agents.a]\nworkspace = ""', "`agents.a.workspace`"),
        ('telegram_token = "hush"', "SAYONCE_TELEGRAM__TOKEN"),
        ('[model]\nname = "m"', "both `base_url` and `name`"),
    ],
)
def test_a_wrong_setting_is_named_without_its_value(house, monkeypatch, config, complaint):
    monkeypatch.delenv("SAYONCE_DATABASE_URL", raising=False)
    house.home.config_file.write_text(config)
    result = house.run("status")
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert "hush" not in result.stderr


def test_a_config_as_notepad_saves_it_reads_like_a_clean_one(house):
    config = 'Language = "zh-CN"\r\ntimezone = "asia/shanghai"\r\n\r\n[Telegram]\r\nallow = [1, " 2 "]\r\n'
    house.home.config_file.write_bytes(config.encode("utf-8-sig"))
    settings = house.home.settings()
    assert (settings.language, settings.timezone, settings.telegram.allow) == ("zh", "Asia/Shanghai", ("1", "2"))


def test_the_environment_outranks_the_env_file_which_outranks_the_config(house, monkeypatch):
    house.configure(telegram={"token": "config", "allow": [1]}, discord={"token": "config"})
    lines = "SAYONCE_TELEGRAM__TOKEN=file\r\nOTHER=1\r\nexport SAYONCE_DISCORD__TOKEN='file'\r\n"
    house.home.env_file.write_bytes(lines.encode("utf-8-sig"))
    monkeypatch.setenv("SAYONCE_DISCORD__TOKEN", "environment")
    monkeypatch.setenv("SAYONCE_DISCORD__ALLOW", "7,8")
    settings = house.home.settings()
    assert (settings.telegram.token.get_secret_value(), settings.telegram.allow) == ("file", ("1",))
    assert (settings.discord.token.get_secret_value(), settings.discord.allow) == ("environment", ("7", "8"))


@pytest.mark.parametrize("variable", ["SAYONCE_TELEGRM__TOKEN", "SAYONCE_TELEGRAM__TOKN", "SAYONCE_LANGAUGE"])
@pytest.mark.parametrize("in_file", [False, True])
def test_a_misspelt_variable_is_named(house, monkeypatch, variable, in_file):
    house.home.env_file.write_text(f"{variable}=x\n") if in_file else monkeypatch.setenv(variable, "x")
    result = house.run("status")
    assert result.exit_code == 2
    assert "Did you mean" in result.stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('timezone = "Mars"', "不是时区"),
        ("api.port = 70000", "不能大于 65535"),
        ('recall.auto = "也许"', "true 或 false"),
    ],
)
def test_the_reason_is_in_chinese_too(house, monkeypatch, line, complaint):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    house.home.config_file.write_text(line)
    assert complaint in house.run("rules").stderr
