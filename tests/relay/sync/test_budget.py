import json

from relay.files.document import Document


def block(house, agent, file):
    return "\n".join(Document.parse(house.path(agent, file).read_bytes()).lines)


def fill(house, command, first, last):
    return house.say(command + "".join(f"\n- w{number} {'x' * 80}" for number in range(first, last + 1)))


def test_pinned_then_repeated_then_recent_rules_stay_and_the_rest_go_to_a_file(house):
    for said in ("/remember oldest", "/remember pinned", "/pin R2", "/remember repeated", "/remember repeated"):
        house.say(said)
    fill(house, "/remember", 1, 50)
    assert "is full, so R" in house.say(f"/remember newest {'y' * 100}")
    house.settle()
    kept, rest = block(house, "pm", "AGENTS.md"), house.read("pm", "sayonce/rules.md")
    assert 3_850 < len(kept) <= 4_000
    assert all(words in kept and words not in rest for words in ("pinned", "repeated", "newest"))
    assert "oldest" in rest
    assert "`sayonce/rules.md`" in kept
    assert all((f"({rule.id})" in kept) != (f"({rule.id})" in rest) for rule in house.rules())
    assert "oldest" in block(house, "pm", "MEMORY.md")


def test_private_rules_overflow_apart_and_the_files_go_when_there_is_room_again(house):
    house.configure(rules={"memory_budget": 1_000, "learnings": False})
    fill(house, "/private", 1, 20)
    house.settle()
    assert "w1 " in house.read("pm", "sayonce/private-rules.md")
    assert not house.path("pm", "sayonce/rules.md").exists()
    assert "private-rules" in house.read("pm", "MEMORY.md")
    assert "sayonce" not in house.read("pm", "AGENTS.md")
    house.say("/undo")
    house.settle()
    assert not house.path("pm", "sayonce").exists()


def limit_pm_to(house, characters):
    config = json.loads((house.openclaw / "openclaw.json").read_text())
    config["agents"]["entries"]["pm"] = {"bootstrapMaxChars": characters}
    (house.openclaw / "openclaw.json").write_text(json.dumps(config))


def test_an_agents_own_lower_limit_lowers_its_budget_and_the_receipt_says_what_does_not_fit(house):
    limit_pm_to(house, 2_000)
    receipt = house.say(f"/remember {'z' * 900}")
    assert "is with 6 of 7 agents" in receipt
    assert "pm: R1 does not fit in AGENTS.md, MEMORY.md, so it goes to sayonce/rules.md" in receipt


def test_the_receipt_says_once_when_our_block_pushes_a_file_past_the_limit(house):
    house.write("pm", "MEMORY.md", "记" * 19_900)
    house.write("ops", "MEMORY.md", "记" * 25_000)
    assert "\npm: our block takes MEMORY.md past OpenClaw's limit" in house.say("/remember be brief")
    assert "limit" not in house.say("/remember cite sources")
    assert "past OpenClaw's limit" in house.status()


def test_the_owner_is_warned_when_a_growing_file_is_past_the_limit_only_for_our_block(house):
    house.say("/remember be brief")
    house.write("pm", "MEMORY.md", house.read("pm", "MEMORY.md") + "记" * 19_900)
    house.settle()
    assert ["past OpenClaw's limit" in alert.text for alert in house.mail()] == [True]
