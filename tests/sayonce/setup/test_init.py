import asyncio
import json
import re
import shutil
import stat
from datetime import datetime, timedelta

import pytest

from tests.household import AGENTS, SHANGHAI
from tests.models.stub import ERROR_500, ModelStub
from tests.openclaw.stand_in import StandIn
from tests.platforms.feishu import SCOPES, LoopbackFeishu
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import SAYONCE
from tests.sayonce.keyboard import at_the_terminal


@pytest.mark.slow
async def test_from_nothing_to_a_first_rule_and_a_briefing_in_the_group(house):
    yesterday = datetime.now(SHANGHAI).date() - timedelta(1)
    house.write("pm", f"memory/{yesterday}.md", "## Done\n- Agreed the demo\n")
    async with LoopbackTelegram() as telegram:
        house.configure(telegram={"api_base": telegram.url})
        good, bad = (telegram.credentials(valid)["token"] for valid in (True, False))
        with ModelStub(ERROR_500, {"hello": "hi"}) as model:
            async with at_the_terminal("init") as owner:
                await owner.answers("Install the plugin", "n")
                await owner.answers("Add a bot?", "Telegram")
                await owner.answers("telegram.token", bad)
                await owner.sees("✗ telegram")
                await owner.answers("telegram.token", good)
                await owner.answers("Add a bot?")
                for verdict in (("out of memory", "✗ The model tiny did not answer"), ("✓ The model tiny answers",)):
                    await owner.answers("model.base_url", model.url)
                    await owner.answers("model.name", "tiny")
                    await owner.answers("model.api_key", "a-key-that-is-secret")
                    for words in verdict:
                        await owner.sees(words)
                for question, answer in (("Each night", "y"), ("Each morning", ""), ("wiki", "y")):
                    await owner.answers(question, answer)

                assert "Paired" in (await telegram.ask(f"/pair {await owner.sees('  /pair ')}")).text
                await owner.sees("Checking the set-up")
                await owner.sees("first correction")
                assert (await telegram.ask("/remember be brief")).text == '✓ R1 is with all 7 agents.\n"be brief"'
                await owner.sees("Send /brief here")
                await telegram.ask("/brief here", in_group=True, mention=True)
                briefing = await telegram.next_sent()
                assert await owner.exit_code() == 0
    assert (briefing.chat, "Agreed the demo" in briefing.text) == (telegram.group, True)
    assert "not running" in house.run("status").stdout
    settings = house.home.settings()
    assert (settings.telegram.token.get_secret_value(), settings.model.name) == (good, "tiny")
    assert [job.enabled for job in (settings.upkeep.journal, settings.upkeep.distill)] == [True, False]
    for secret in (good, "a-key-that-is-secret"):
        assert secret not in owner.screen + house.home.config_file.read_text()
    assert stat.S_IMODE(house.home.env_file.stat().st_mode) == 0o600


@pytest.mark.slow
async def test_in_chinese_with_every_offer_declined_a_rule_can_still_be_typed(house):
    house.home.config_file.unlink()
    async with at_the_terminal("init") as owner:
        await owner.answers("Language", "中文")
        await owner.answers("要安装插件", "否")
        for question in ("要添加机器人吗", "model.base_url", "每晚", "每天早上", "百科"):
            await owner.answers(question)
        await owner.answers("第一条纠正", "长" * 1001)
        await owner.answers("第一条纠正", "记住：报价用美元")
        await owner.sees("试发一份")
        assert await owner.exit_code() == 0
    assert house.holders("- 报价用美元", "AGENTS.md") == list(AGENTS)


@pytest.mark.slow
async def test_flags_do_it_all_and_feishu_stays_connected_until_the_owner_has_paired(house):
    async with LoopbackFeishu() as feishu:
        house.configure(telegram={})
        given = [f"--set=feishu.{key}={value}" for key, value in feishu.credentials().items()]
        streams = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
        flags = (*given, f"--set=briefing.to=feishu:{feishu.group}", "--wait=60", "--rule=be brief")
        init = await asyncio.create_subprocess_exec(*SAYONCE, "init", *flags, **streams)
        before = (await init.stdout.readuntil(b"  /pair ")).decode()
        assert feishu.listening.is_set()
        assert "Paired" in (await feishu.ask(f"/pair {(await init.stdout.readline()).decode()}")).text
        after = (await init.communicate())[0].decode()
    assert set(json.loads(re.search(r'{"scopes.*', before)[0])["scopes"]["tenant"]) == set(SCOPES)
    assert "publish a new version" in before
    assert "R1 is with all 7 agents" in after
    assert init.returncode == 0
    assert feishu.group in [feishu.sent.get_nowait().chat for _ in range(feishu.sent.qsize())]


def test_init_without_a_terminal_asks_nothing_and_keeps_a_handwritten_config(house):
    shutil.rmtree(house.home.path)
    shown = house.run("init").stdout
    assert all(part in shown for part in ("Found 7 agents", "plugin install --yes", "/pair "))
    assert stat.S_IMODE(house.home.path.stat().st_mode) == 0o700
    house.home.config_file.write_text("# mine\n")
    assert house.run("init").exit_code == 0
    assert house.home.config_file.read_text() == "# mine\n"


def test_init_in_chinese_names_the_agents_and_uses_no_word_of_our_own(house):
    house.configure(language="zh", telegram={})
    shown = house.run("init").stdout
    assert "  小智（algo）  " in shown
    assert ("记住：" in shown, "中继" in shown) == (True, False)


def test_given_settings_join_a_handwritten_config_and_secrets_stay_out_of_it(house):
    house.home.config_file.write_text('# mine\n[Briefing]\ntitle = "Old"  # keep\n')
    house.home.env_file.write_text("SAYONCE_API__PORT=1\n")
    given = ("briefing.title=Team day", "upkeep.wiki.enabled=true", "api.port=0", "upkeep.backup.remote=/srv/a b.git")
    assert house.run("init", *(f"--set={one}" for one in given)).exit_code == 0
    settings, written = house.home.settings(), house.home.config_file.read_text()
    assert (settings.briefing.title, settings.upkeep.wiki.enabled, settings.api.port) == ("Team day", True, 0)
    assert settings.upkeep.backup.remote.get_secret_value() == "/srv/a b.git"
    assert written == '# mine\n[Briefing]\ntitle = "Team day"  # keep\n\n[upkeep.wiki]\nenabled = true\n'


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ("telegram.tokn=1:a", "Did you mean `token`?"),
        ("timezone=Mars", "not a time zone"),
        ("timezone.city=Paris", "no table"),
        ("telegram.token", "Write it as"),
    ],
)
def test_a_wrong_setting_is_named_and_none_is_saved(house, given, complaint):
    before = house.home.config_file.read_text()
    result = house.run("init", "--set", "upkeep.backup.remote=/srv/git", "--set", given)
    assert (result.exit_code, complaint in result.stderr) == (2, True)
    assert (house.home.config_file.read_text(), house.home.env_file.exists()) == (before, False)


def test_init_points_out_openclaw_jobs_that_do_the_same_work(house, monkeypatch):
    jobs = [
        {"id": "1", "name": "每日早报", "payload": {"message": "汇总昨天的工作"}},
        {"id": "2", "name": "nightly", "payload": {"message": "Consolidate your memory into MEMORY.md"}},
        {"id": "3", "name": "old wiki", "enabled": False},
        {"id": "4", "name": "prices", "payload": {"message": "Check the prices"}},
    ]
    with StandIn(house.root / "stand-in") as openclaw:
        openclaw.install(monkeypatch)
        openclaw.serve([], jobs)
        house.configure(telegram={})
        shown = house.run("init").stdout
    assert re.findall(r'job "(.*)" may do what our (\w+)', shown) == [("每日早报", "briefing"), ("nightly", "distill")]


@pytest.mark.slow
async def test_ending_init_while_it_waits_ends_its_relay_too(house):
    async with LoopbackTelegram() as telegram:
        house.configure(telegram=telegram.credentials())
        streams = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
        init = await asyncio.create_subprocess_exec(*SAYONCE, "init", "--wait=60", **streams)
        await init.stdout.readuntil(b"  /pair ")
        init.terminate()
        await init.communicate()
    assert not house.run_json("status")["serving"]
