from tests.openclaw.stand_in import StandIn


def test_an_openclaw_too_old_for_the_plugin_is_named_and_init_goes_on(house, monkeypatch):
    stand_in = StandIn(house.root / "bin")
    stand_in.install(monkeypatch)
    stand_in.be_old()
    house.configure(telegram={})
    refused, set_up = house.run("plugin", "install", "--yes"), house.run("init", "--yes", "--rule", "be brief")
    assert (refused.exit_code, set_up.exit_code) == (1, 0)
    for shown in (refused.stderr, set_up.stdout, house.run("doctor").stdout):
        assert "needs OpenClaw 2026.7.35 or later, and this is 2026.3.24" in shown
        assert "plugin install" not in shown
    assert len(house.holders("be brief", "MEMORY.md")) == 7
