"""What the plugin reports and changes, in the cases that are slow or hard to stage on a real gateway."""

import shutil
from functools import partial

import pytest

from tests.openclaw.hooks import run_hooks

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("node"), reason="needs node")]

RELAY = """
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

const asked = [], watched = [];
let decide = ({ kind, text }) => {
  if (!text?.includes("🔥")) return {};
  return kind === "reply" ? { revise: "No emoji." } : { text: text.replaceAll(" 🔥", "") };
};
const relay = http.createServer(async (request, response) => {
  const event = await json(request), isWatched = request.url.endsWith("watch");
  (isWatched ? watched : asked).push({ ...event, bytes: Number(request.headers["content-length"]) });
  response.end(JSON.stringify(isWatched ? {} : await decide(event)));
});
await once(relay.listen(0, "127.0.0.1"), "listening");
fs.mkdirSync("sayonce");
function announce(flags) {
  fs.writeFileSync("sayonce/relay.json", JSON.stringify({ url: `http://127.0.0.1:${relay.address().port}`, ...flags }));
}
announce({ watches: true, enforcesTools: true, enforcesText: true });
async function reported() {
  await Promise.all([...globalThis[Symbol.for("sayonce.runs")].values()].map((run) => run.reported));
  return watched;
}
"""


@pytest.fixture
def play(tmp_path):
    return partial(run_hooks, tmp_path, prelude=RELAY)


def test_a_runs_events_arrive_once_each_in_order_and_with_its_context(play):
    events = play("""
        announce({ watches: true }); load();
        const run = begin("r1", "x".repeat(3000) + "Go", [{ role: "assistant", content: "Shall I?" }]);
        await run.call("tool_call", { id: "message" });
        await run.call("message", { message: "A\\\\nnote" }, "c2");
        await deliver("A\\nnote");
        await run.call("edit", { path: "MEMORY.md" }, `sayonce-${crypto.randomUUID()}`);
        run.end("Half an ans", false);
        run.end("[[reply_to_current]] Media: two posts\\nMEDIA:/tmp/a.png");
        await deliver("Media: two posts"); await deliver("Media: two posts");
        begin("r2").end("NO_REPLY");
        return reported();
    """)
    assert [(one["kind"], one.get("callId"), one.get("text")) for one in events] == [
        ("tool", "c2", None),
        ("delivery", "c2", "A\nnote"),
        ("reply", None, "Media: two posts"),
        ("delivery", None, "Media: two posts"),
    ]
    run = {"runId": "r1", "trigger": "user", "channel": "telegram", "asked": "x" * 1998 + "Go", "before": "Shall I?"}
    assert all(one.items() >= run.items() for one in events)


def test_with_nothing_watched_or_enforced_the_relay_hears_nothing_and_no_hook_ends_streaming(play):
    assert play("""
        announce({}); load();
        const run = begin("r1");
        await run.call("exec", { command: "ls" });
        run.end("Done");
        return [await reported(), asked, "before_agent_finalize" in hooks, "message_sending" in hooks];
    """) == [[], [], False, False]


def test_only_a_granted_revision_counts_as_a_draft_and_there_are_two_at_most(play):
    reasons, events = play("""
        load();
        const reasons = [];
        for (const draft of ["One 🔥\\nMEDIA:/tmp/a.png", "Two 🔥", "Three 🔥"]) {
          reasons.push((await begin("granted").finalize(draft))?.reason ?? null);
        }
        begin("granted").end("Three 🔥");
        await reported();
        const run = begin("refused");
        await run.finalize("Only 🔥");
        run.end("Only 🔥");
        return [reasons, await reported()];
    """)
    assert reasons[0].endswith("\nMEDIA:/tmp/a.png")
    assert reasons[1:] == ["No emoji.", None]
    assert [one.get("drafts") for one in events] == [["One 🔥", "Two 🔥"], None]


def test_only_the_agents_own_words_are_mended(play):
    sent, events = play("""
        load();
        config.channels = { telegram: { responsePrefix: "🦞 [{model}]" } };
        begin("r1").end("Good 🔥 news");
        const messages = ["B1 main: Good 🔥 news", "Breaches:\\nGood 🔥 news", "Good 🔥 news, it said", "Failed 🔥"];
        const sent = [await deliver("Good 🔥 news", "webchat")];
        for (const one of [...messages, "🦞 [m] Good 🔥 news\\n\\nUsage 🔥"]) sent.push(await deliver(one));
        return [sent, await reported()];
    """)
    assert all(" 🔥 news" in one or one == "Failed 🔥" for one in sent[:-1])
    assert sent[-1] == "🦞 [m] Good news\n\nUsage 🔥"
    assert [(one["kind"], one.get("sent")) for one in events] == [("reply", None), ("delivery", "Good news")]


def test_a_mend_that_adds_an_ending_is_reported_once_and_an_empty_one_is_ignored(play):
    sent, events = play("""
        load();
        decide = ({ text }) => ({ text: text === "Hi" ? "Hi\\nRegards" : " " });
        begin("r1").end("Hi");
        const sent = [await deliver("Hi")];
        await reported();
        begin("r2").end("🔥");
        return [[...sent, await deliver("🔥")], await reported()];
    """)
    assert sent == ["Hi\nRegards", "🔥"]
    assert [one.get("sent") for one in events if one["kind"] == "delivery"] == ["Hi\nRegards", None]


def test_what_is_too_long_is_cut_for_the_relay_and_goes_out_whole(play):
    is_whole, events = play("""
        load();
        const run = begin("r1"), text = "Long 🔥" + "字".repeat(400_000);
        await run.call("edit", { edits: Array(100).fill({ newText: text }), path: "notes.md" });
        const revision = await run.finalize(text);
        run.end(text);
        return [!revision && (await deliver(text)) === text, await reported()];
    """)
    assert is_whole
    assert (len(events), events[0]["arguments"]["path"]) == (3, "notes.md")
    assert all(one["bytes"] < 1_000_000 for one in events)


def test_a_call_that_needs_a_model_and_an_approval_is_reported_once_resolved(play):
    patience, title, before, events = play("""
        load();
        decide = ({ patient }) => (patient ? { approve: { title: "T".repeat(99), description: "D" } } : { slow: true });
        const { requireApproval } = await begin("r1").call("exec", { command: "git push" });
        const before = (await reported()).length;
        requireApproval.onResolution("timeout");
        return [asked.map((one) => Boolean(one.patient)), requireApproval.title, before, await reported()];
    """)
    assert (patience, len(title), before) == ([False, True], 80, 0)
    assert [one["approval"] for one in events] == ["denied"]


def test_a_hung_relay_delays_one_call_and_not_the_next(play):
    assert play("""
        load();
        decide = () => new Promise(() => {});
        const run = begin("r1");
        return [await run.call("exec", {}), await run.call("exec", {}), asked.length];
    """) == [None, None, 1]


def test_a_stall_of_the_gateway_does_not_use_up_the_deadline(play):
    assert play("""
        load();
        decide = () => ({ block: "No." });
        const verdict = begin("r1").call("exec", {});
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
        return verdict;
    """) == {"block": True, "blockReason": "No."}


def test_no_hook_throws_whatever_it_is_given(play):
    assert (
        play("""
        load();
        const circular = {};
        circular.self = circular;
        const events = [undefined, {}, { toolName: "exec", params: circular, content: 1, messages: 1, success: true }];
        const results = [];
        for (const hook of Object.values(hooks)) {
          for (const event of events) results.push(await hook(event, undefined), await hook(event, {}));
        }
        return results.filter(Boolean);
    """)
        == []
    )


def test_the_plugin_is_reloaded_only_while_no_run_is_under_way_and_a_failure_is_passed_on(play):
    assert play("""
        const { reloadIfIdle } = await import("./plugin/reload.js");
        api.runtime.config.mutateConfigFile = async () => { throw new Error("read-only"); };
        const results = [];
        for (const work of [{ embeddedRuns: 1 }, { pendingReplies: 1 }, { backgroundExecSessions: 1 }, {}]) {
          globalThis.counts = work;
          results.push(await reloadIfIdle(api).catch((error) => error.message));
          await sleep(0);
        }
        return results;
    """) == ["busy", "busy", "started", "read-only"]
