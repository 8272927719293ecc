"""The agents' names follow the team."""


def test_the_names_are_built_again_only_when_the_team_changes(house):
    context = house.app.context
    names = context.agent_names
    context.team.refresh()
    assert context.agent_names is names or context.database.shared
    house.set_roster("pm", "newcomer")
    context.team.refresh()
    assert (names.knows("newcomer"), context.agent_names.knows("newcomer")) == (False, True)
