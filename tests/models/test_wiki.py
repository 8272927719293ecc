from tests.upkeep.test_wiki import note, run, titles


def test_a_real_server_gives_a_valid_answer_and_no_page_that_the_note_does_not_mention(house, llama):
    """A model this small may well name nothing, which the prompt allows."""
    line = "Globex ordered the Lens camera"
    note(house, "pm", f"- {line}\n")
    model = {"base_url": llama.base_url, "name": llama.name, "api_key": llama.api_key, "timeout": 240}
    house.configure(model=model, upkeep={"time_limit": 600})
    result = run(house)
    assert result.failures == ()
    assert "waiting for the model" not in result.summary.en
    names = [title.rpartition("/")[2].lower() for title in titles(house) if title != "index"]
    assert all(name in line.lower() for name in names)
