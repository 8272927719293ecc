import pytest


def test_five_commands_come_first_and_the_others_are_only_named(house):
    _, *main, gap, others, closing = house.say("/help").split("\n")
    assert [line.split()[0] for line in main] == ["/remember", "/rules", "/forget", "/brief", "/doctor"]
    assert (gap, closing) == ("", "/help all explains each.")
    assert others.startswith("More: /private, /why, ")


@pytest.mark.parametrize(("language", "said"), [("en", "/help all"), ("zh", "帮助 全部")])
def test_help_all_explains_every_command_once(house, language, said):
    house.configure(language=language)
    shown = house.say(said)
    offered = [one for one in house.app.bus.commands if one.in_menu and one.name != "help"]
    assert {shown.count(f" · {one.summary[language]}") for one in offered} == {1}
