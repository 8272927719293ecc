import json
import random
import subprocess
from pathlib import Path

import pytest

from relay.agents.openclaw.config import Config
from relay.agents.openclaw.direct_chats import direct_chats
from tests.openclaw.gateway import isolated_environ
from tests.openclaw.rosters import CASES

pytestmark = pytest.mark.openclaw


@pytest.mark.parametrize("name", CASES)
def test_openclaw_itself_lists_the_workspaces_we_expect(program, tmp_path, name):
    environ = isolated_environ(program, tmp_path) | CASES[name].write(tmp_path)
    command = [program, *CASES[name].flags, "agents", "list", "--json"]
    result = subprocess.run(command, env=environ, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0, result.stdout + result.stderr
    listed = {agent["id"]: Path(agent["workspace"]) for agent in json.loads(result.stdout)}
    assert listed == CASES[name].expected(tmp_path)


_ROUTED_BY_OPENCLAW = """
import fs from "node:fs";
import { resolveAgentRoute } from "openclaw/plugin-sdk/routing";
const answering = (cfg) => ["default", "shop"].flatMap((accountId) => ["5", "6"].flatMap((id) => {
  try {
    const { agentId } = resolveAgentRoute({ cfg, channel: "telegram", accountId, peer: { kind: "direct", id } });
    return [`${id} ${agentId}`];
  } catch {
    return [];
  }
}));
console.log(JSON.stringify(JSON.parse(fs.readFileSync(process.argv[1], "utf8")).map(answering)));
"""
AGENT_IDS = ("a", "b", "c", "d")


def random_config(dice):
    def binding():
        peer = {"kind": dice.choice(["direct", "dm", "group"]), "id": dice.choice(["5", "6", "*"])}
        optional = {"accountId": dice.choice(["default", "Shop", "*", "gone"]), "peer": peer, "guildId": "1"}
        match = {key: value for key, value in optional.items() if dice.random() < (0.1 if key == "guildId" else 0.6)}
        return {
            "agentId": dice.choice(AGENT_IDS),
            "match": {"channel": dice.choice(["telegram"] * 4 + ["slack"]), **match},
        }

    entries = {agent: {} for agent in AGENT_IDS}
    rosters = [
        {"ownership": "explicit", "entries": entries},
        {"ownership": "explicit", "entries": entries, "defaults": {"systemAgent": {"agentId": "b"}}},
        {"entries": entries | {"c": {"default": True}}},
    ]
    telegram = {"dmPolicy": "allowlist", "allowFrom": ["5", "6"], "accounts": {"default": {}, "shop": {}}}
    bindings = [binding() for _ in range(dice.randrange(7))]
    return {"agents": dice.choice(rosters), "bindings": bindings, "channels": {"telegram": telegram}}


def test_a_direct_chat_goes_to_the_agent_that_openclaws_own_code_picks(program, tmp_path):
    dice = random.Random(1)
    configs = [random_config(dice) for _ in range(500)]
    (tmp_path / "configs.json").write_text(json.dumps(configs))
    command = ["node", "--input-type=module", "-e", _ROUTED_BY_OPENCLAW, tmp_path / "configs.json"]
    printed = subprocess.check_output(command, cwd=program.resolve().parent, env=isolated_environ(program, tmp_path))
    for config, theirs in zip(configs, json.loads(printed), strict=True):
        chats = direct_chats(Config(config, {}), AGENT_IDS, ())
        ours = [f"{chat.sender} {chat.agent_id}" for chat in chats if chat.channel == "telegram"]
        assert sorted(ours) == sorted(theirs), config
