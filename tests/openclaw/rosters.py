"""Configs and the workspaces OpenClaw gives them. Checked against our reader, and against OpenClaw itself."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    files: dict[str, str]
    workspaces: dict[str, str]
    environ: dict[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()

    def write(self, user_home):
        (user_home / ".openclaw").mkdir()
        for name, content in self.files.items():
            (user_home / name).parent.mkdir(parents=True, exist_ok=True)
            (user_home / name).write_bytes(content.encode())
        return {name: value.replace("HERE", str(user_home)) for name, value in self.environ.items()}

    def expected(self, user_home):
        return {agent: user_home / folder for agent, folder in self.workspaces.items()}


def agents(value):
    return {CONFIG: f"{{agents: {value}}}"}


CONFIG = ".openclaw/openclaw.json"
CASES = {
    "no config": Case({}, {"main": ".openclaw/workspace"}),
    "empty object": Case({CONFIG: "{}"}, {"main": ".openclaw/workspace"}),
    "only a default workspace": Case(agents('{defaults: {workspace: "~/ws"}}'), {"main": "ws"}),
    "sole entry": Case(agents("{entries: {solo: {}}}"), {"solo": ".openclaw/workspace"}),
    "sole explicit entry": Case(
        agents('{ownership: "explicit", entries: {solo: {}}}'), {"solo": ".openclaw/workspace"}
    ),
    "explicit": Case(
        agents('{ownership: "explicit", entries: {main: {}, algo: {}, pm: {workspace: "~/pm"}}}'),
        {"main": ".openclaw/workspace-main", "algo": ".openclaw/workspace-algo", "pm": "pm"},
    ),
    "explicit under a default workspace": Case(
        agents('{ownership: "explicit", defaults: {workspace: "~/ws"}, entries: {main: {}, algo: {}}}'),
        {"main": "ws/main", "algo": "ws/algo"},
    ),
    "entries with a default": Case(
        agents("{entries: {algo: {}, pm: {default: true}}}"),
        {"algo": ".openclaw/workspace-algo", "pm": ".openclaw/workspace"},
    ),
    "list": Case(
        agents('{list: [{id: "main", default: true}, {id: "algo", name: "小智"}]}'),
        {"main": ".openclaw/workspace", "algo": ".openclaw/workspace-algo"},
    ),
    "list whose default is second": Case(
        agents('{list: [{id: "algo"}, {id: "apa", default: true}]}'),
        {"algo": ".openclaw/workspace-algo", "apa": ".openclaw/workspace"},
    ),
    "list under a default workspace": Case(
        agents('{defaults: {workspace: "~/ws"}, list: [{id: "main", default: true}, {id: "algo"}]}'),
        {"main": "ws", "algo": "ws/algo"},
    ),
    "id in capitals": Case(
        agents('{ownership: "explicit", entries: {Algo: {}, pm: {}}}'),
        {"algo": ".openclaw/workspace-algo", "pm": ".openclaw/workspace-pm"},
    ),
    "BOM, CRLF and comments": Case(
        {CONFIG: "\ufeff{\r\n// my team\r\nagents: {entries: {solo: {workspace: '~/a',},},},\r\n}\r\n"}, {"solo": "a"}
    ),
    "include": Case(
        agents('{$include: "./team.json5"}') | {".openclaw/team.json5": '{entries: {b: {workspace: "${HOME}/b"}}}'},
        {"b": "b"},
    ),
    "includes merged, nested and overridden": Case(
        agents('{$include: ["one.json5", "more/two.json5"], entries: {a: {workspace: "~/wins"}}}')
        | {
            ".openclaw/one.json5": '{ownership: "explicit", entries: {a: {workspace: "~/loses"}}}',
            ".openclaw/more/two.json5": '{entries: {b: {$include: "b.json5"}}}',
            ".openclaw/more/b.json5": '{workspace: "~/b"}',
        },
        {"a": "wins", "b": "b"},
    ),
    "variables from three sources, and an escape": Case(
        {
            CONFIG: '{env: {vars: {A: "config", B: "config", C: "config"}},'
            ' agents: {defaults: {workspace: "~/${A}/${B}/${C}/$${A}/${lower}"}}}',
            ".openclaw/.env": "A=dotenv\nB=dotenv\n",
        },
        {"main": "process/dotenv/config/${A}/${lower}"},
        {"A": "process"},
    ),
    "OPENCLAW_STATE_DIR": Case(
        {"state/openclaw.json": '{agents: {list: [{id: "a", default: true}, {id: "b"}]}}'},
        {"a": "state/workspace", "b": "state/workspace-b"},
        {"OPENCLAW_STATE_DIR": "~/state"},
    ),
    "OPENCLAW_CONFIG_PATH": Case(
        {"etc/claw.json5": "{agents: {entries: {a: {}}}}"},
        {"a": ".openclaw/workspace"},
        {"OPENCLAW_CONFIG_PATH": "HERE/etc/claw.json5"},
    ),
    "OPENCLAW_PROFILE alone": Case(
        agents('{list: [{id: "a", default: true}, {id: "b"}]}'),
        {"a": ".openclaw-work/workspace", "b": ".openclaw/workspace-b"},
        {"OPENCLAW_PROFILE": "work"},
    ),
    "a profile with its own home": Case(
        {".openclaw-work/openclaw.json": '{agents: {list: [{id: "a", default: true}, {id: "b"}]}}'},
        {"a": ".openclaw-work/workspace", "b": ".openclaw-work/workspace-b"},
        {"OPENCLAW_PROFILE": "work"},
        ("--profile", "work"),
    ),
    "OPENCLAW_WORKSPACE_DIR": Case(
        agents('{list: [{id: "a", default: true}, {id: "b"}]}'),
        {"a": "moved", "b": ".openclaw/workspace-b"},
        {"OPENCLAW_WORKSPACE_DIR": "HERE/moved"},
    ),
    "OPENCLAW_HOME": Case(
        {"other/.openclaw/openclaw.json": '{agents: {defaults: {workspace: "~/ws"}}}'},
        {"main": "other/ws"},
        {"OPENCLAW_HOME": "HERE/other"},
    ),
}
