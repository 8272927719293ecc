from relay.rules.matcher import RuleMatcher


def test_a_rule_is_repeated_in_a_quotation_a_clause_or_other_words():
    rules = RuleMatcher(["Quote per camera", "Be kind"])
    assert rules.repeated_in("The owner wants us to quote per camera from now on", loosely=False)
    assert rules.repeated_in("Lesson: be kind", loosely=False)
    assert not rules.repeated_in("It would be kind of late", loosely=False)
    assert not rules.repeated_in("Lesson: prices are per camera", loosely=False)
    assert rules.repeated_in("Lesson: prices are per camera", loosely=True)


def test_one_shared_term_is_a_resemblance_only_when_asked():
    rules = RuleMatcher(["No emoji"])
    assert not rules.resembles("Never use emojis")
    assert rules.resembles("Never use emojis", min_terms=1)
