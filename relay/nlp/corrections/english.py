"""Reads the cues of an English clause."""

from relay.base import any_of, compiled
from relay.nlp.clauses import QUOTED
from relay.nlp.corrections.cues import Cue, cues_in
from relay.nlp.corrections.english_moods import AT_THE_VERB, NORM
from relay.nlp.corrections.english_words import (
    DAY,
    DETERMINER,
    FILLER,
    GERUND,
    PARTICIPLE,
    PERSON,
    PLURAL,
    PREPOSITION,
    VERB,
    WORK,
    anywhere,
    opening,
)
from relay.nlp.markers import ENGLISH_COMPLAINT as COMPLAINT
from relay.nlp.markers import ENGLISH_FUTURE as FUTURE

_STANDING = any_of(r"""
    ^(?:not_)?(?:always|ever|never_again)$ (?:^|and_)(?:every|each)_(?:single_)?(?:time|one|\w*day|week|month)$
    no_exceptions? without_(?:exception|fail) under_\w+_circumstances permanent(?:ly)?$ for_good$ ^all_of_(?:them|you)$
    ^not_(?:optional|negotiable) non.?negotiable (?:standing|permanent)_(?:re\w+|instruction|rule) across_the_board
    (?:that|this|same)_(?:goes|applies)_(?:for|to)_(?:all|any|every)\w* ^applies_to ^remember_(?:that|this|it)(?:$|_for)
    (?:keep|bear)_(?:that|this)_in_mind get_(?:it_right|(?:that|this|it)_into_your) make_it_a_(?:habit|rule)
    (?:make_(?:that|this|it)|thats|(?:this|that)_is)_(?:the|a|our|my)_(?:\w+_)?(?:default|rule|standard|policy|norm)
    house_style (?:shouldnt|dont_want_to)_have_to_(?:ask|tell|remind|say) dont_make_me_(?:ask|repeat|say) all_future
""")
# "Remember that our office is in Berlin" hands over a fact to keep; "remember that trip" reminisces.
_A_FACT_TO_KEEP = opening(r"""
    (?:please_)?(?:remember|note(?=_that))(?!_(?:when|how|to|what|who|where))_(?:\S+_){1,6}(?:is|are|has|have)_\S+
    (?:please_)?remember_that_(?!time|day|night|one)\w+_\w+s_\w+
    (?:please_)?remember_(?:that_)?(?:i|we|our|my)_(?!.*(?:\w\wed|was|were|had|went|when)\b)\w+_\w+
    (?:please_)?remember_(?:that_)?the_(?:\w+_){1,3}\w+s_(?:at|on|in)
""")
_GRIEVANCE = rf"""
    (?:why_do_)?you_keep_{GERUND} why_(?:do|are|must)_you_(?:always|still) you_are_still_{GERUND}
    you_(?:have_)?(?:\w+ed|forgot|put|sent|wrote|left|did|made|got)_.{{0,50}}again
    thats_(?:twice|three_times|the_\w+_time) i_keep_(?:finding|seeing|having_to)
    i_am_(?:so_)?(?:tired|sick)_of_(?:you|your|seeing|having)
"""
_HABIT = any_of(r"""
    (?<!as_)always never(?!_mind) ever anymore no_longer (?:every|each|any)_?(?:single_)?time whenever by_default
    (?:every|each)_(?:\w*day|morning|evening|night|week(?:end)?|month|quarter|year) at_all_times at_no_(?:point|time)
    (?:daily|nightly|weekly|monthly)$ no_matter regardless as_standard
    without_(?:asking|checking|telling|my_\w+|(?:\w+_)?(?:approval|permission|consent))
""")
_REQUEST = any_of(r"""
    (?:can|could|would|will)_(?:you|we(?=_(?:please_)?(?:stop|not|always|never|keep)))(?:_mind)?
    is_it_too_much_to_ask_(?:you_)?to i_(?:would_|really_)?(?:want|need|like|expect|ask)_(?:for_|that_)?you(?:_to)?
    lets let_us (?:another|the|one|new|small|quick)_thing(?:_is)?
    (?:make_it_a_(?:habit|rule)|remember|dont_forget|be_sure|try(?=_to|_not)|make_sure|ensure)(?:_to|_that)?(?:_you)?
""")
_YOU_MUST = any_of(r"""
    you_(?:all_|really_|guys_)?(?:should|must|need_to|have_to|have_got_to|are_to|are_supposed_to|gotta)
    (?:it_is_|its_|is_)(?:better|best|important|essential|vital)_(?:that_|if_)?you
    (?:i|it)_(?:would|should)_(?:be_(?:\w+_){1,2}|help_|appreciate_it_|prefer_(?:it_)?)if_you(?:_would|_could)?
""")
# What may stand before the verb of an order.
_LEAD = rf"(?a)(?:(?:{FUTURE}|{COMPLAINT}|{_REQUEST}|{_YOU_MUST}|{FILLER}|to)(?![a-z0-9]) ?)*"
# A one-off condition: "when you land" happens once, "when a guest asks" again and again.
_ONE_OFF = any_of(r"""
    (?:when|if|whenever|once)_you_(?:can|get_(?:a|here|there|in|back|home)|have_(?:a|time)|land|arrive|want|like|need_a)
    (?:when|if|whenever|once)_you_are_(?:done|free|ready|back|here|around|up) before_you_(?:leave|go|head|log_off)
    (?:when|once)_(?:it|the|that|this).{1,30}(?:done|ready|finished|finishes|up|in|live)$
""")
_ASKS_TO_KNOW = any_of("tell(?!_me_(?:which|when|before)) remind explain see")
_SAYS = any_of(
    r"says thinks wants_(?:us|me) tells wrote mentioned insists suggests recommends provides reads keeps_\w+ing"
)

_IN_THE_CLAUSE = {
    Cue.FUTURE: anywhere(f"{FUTURE} ^remember$ (?:keep|bear)_in_mind"),
    Cue.STANDING: anywhere(_STANDING),
    Cue.COMPLAINT: anywhere(f"{COMPLAINT} {_GRIEVANCE}"),
    Cue.HABIT: anywhere(rf"""
        {_HABIT} (?:dont|not)_.{{1,80}}_again (?:stop|quit|avoid|refrain_from)_(?:{GERUND}|with|w) enough_(?:with|of)
    """),
    Cue.OCCASION: anywhere(rf"""
        (?:before|after|when|while|without)_{GERUND} before_(?:you|they|to|a|an|any\w*) unless
        (?:before|after)_(?!that|this|all|the)\w+$ whoever
        (?<!know_)(?:when|if|where|once)_(?:you(?!_see)|an?|any\w*|some\w+|not|there|{PLURAL})
        (?:when|if|where)_(?:unsure|in_doubt|possible)
        (?:on|at|during|over|skip|in)_(?:the_)?(?:{DAY}s|weekends|mornings|evenings|night|holidays) during
        (?:when|if)_i_(?:say|ask|send|am|dont|give|write) whenever
        ^(?:(?:every|each|any)_?time|when|if)(?!_so|_only|_you_see|_it_rains|_you_are_\w+ing)
        any(?:thing|one|body)?_(?:(?!want|need|know|got|ha[sv])\w+_)?(?:over|under|above|from|that|who|with|involving)
        {PREPOSITION}_(?:all|every|each|any)_(?!of)\w+ per_\w+ at_a_time
    """),
    Cue.GENERIC: anywhere(rf"""
        all every each any anything everything only default (?:more|less|\w+er)_than (?:over|under|above|below)_.?\d+
        within max(?:imum)? at_most
        (?:^|(?:{VERB}|{PREPOSITION}|no|your|want|like|prefer)_)(?:(?!{DETERMINER}_|me_|\d|two|three|five)\w+_)?{PLURAL}
        (?:dont|not)_\w+_(?!{DETERMINER}_|me_)(?:\w+_)?{PLURAL} ^use_(?!{DETERMINER}_|which|what|it|mine)\w+
    """),
    Cue.DEFINITE: anywhere(r"""
        ^(?!keep|be_)(?:please_|just_)?(?:dont_)?\w+_(?:up_|out_)?(?:the|it|my) (?:on|about|with)_it$ him her
        ^(?:the|it|my)_(?!\w+s\b) to_the_\w+$ ^send_\w+_to
    """),
    Cue.POINTING: anywhere(r"""
        (?:this|these|those)(?!_(?:repo|project|team|group|channel|chat|server|house|is|are|kind|sort)\b)
        ^(?:\w+_){0,2}(?<!sure_)(?<!do_)(?<!prefer_)that(?!_(?:out|you|i|we|the|is|are|all|a|our|my|was)\b)
        (?:on|to|for|with|in)_that$ the_(?:second|third|other|attached)_\w+
        the_(?:first|last|latest|same|new|old)_(?:one|version|draft) number_\d+
        ^use_(?:the|my|code)_.*(?:\d|to_(?:get|join|log|sign|pay)) (?:is|its)_(?:at|on)_(?:\d+|\w+day)
        (?:slide|page|row|line|option|room)_\d+
    """),
    Cue.ONCE: anywhere(rf"""
        today tomorrow tonight ^dont_\w+_#?\d+$ yesterday yet asap (?<!thing_)later$ (?<!twice_)now$
        for_(?:now|the_moment|once) right_now eod
        this_(?:time|once|one|morning|afternoon|evening|week(?:end)?|month|round|{DAY}) (?:that|the_other)_one
        (?:next|last)_(?:weeks?|months?|night|{DAY}) (?:by|for)_(?:noon|{DAY}) (?<!them_)(?:until|till)_(?:noon|{DAY})
        before_lunch to_the_list ^\w+_\w+_(?:it_)?(?:until|till)_i todays tomorrows yesterdays
        in_(?:a|an|\d+)_(?:sec|second|min|minute|hour|bit|moment)s?$ real_quick a_(?:sec|minute|moment) {_ONE_OFF}
        ^i_am_(?:still_)?{GERUND} (?:hold|hang)_(?:on|off) ^wait$ already_(?:did|sent|done)
    """),
    Cue.CONTRAST: anywhere(rf"""
        ^never_(?:{QUOTED}|{PREPOSITION}) not_(?:how|what)_we
        ^not_(?!sure|yet|bad|really|now|a_|that|too|much|me|my|so|at_all|even|quite|going|to_)[\w{QUOTED}]+ instead_of
        rather_than ^{VERB}_(?:\S+_){{1,4}}not_(?!{GERUND}|sure)\S+
        (?:use|its|in|as|is|are|me|say|write|to|by|per|on)_(?:\S+_){{1,3}}not_(?!{GERUND}|sure)\S+
    """),
    Cue.WORK: anywhere(rf"{WORK}s? {QUOTED}"),
    Cue.RHETORICAL: anywhere(rf"""
        (?:can|could|would|will)_(?:you|we)_(?:please_|just_|maybe_|mind_)*(?:stop|quit|not|never)
        (?:can|could|would)_you_(?!(?:always_)?{_ASKS_TO_KNOW}).{{0,120}}(?:{FUTURE}|{_HABIT})
        {FUTURE}_(?:can|could|would)_you how_many_(?:more_)?times_(?:do|must|have)_i
        (?:didnt|havent)_i_(?:tell|told|say) what_did_i_(?:say|tell_you)_about too_much_to_ask {_GRIEVANCE}
    """),
    Cue.QUOTING: anywhere(rf"""
        (?<!\bi_)(?<!\bwe_)(?<!\byou_)(?<!have_)(?<!already_)(?<!^)(?:said|told_(?:me|us|him|her|them)|asked_(?:me|us))
        (?:{PERSON}|^(?:(?:the|my|our|their)_(?:\w+_)?)?(?!it\b)\w+)_(?:always_|also_)?{_SAYS} used_to_say
        i_(?:told|asked)_(?!you|many|several)\w+ (?:was|were)_(?:told|like) according_to apparently i_(?:heard|read)
        note_to_self (?:my|years)_(?:motto|resolution|rule) as_they_say the_saying i_(?:swear|promised?) you_said
        had_a_rule lesson_learne[dt] life_(?:tip|lesson|advice) (?:article|book|song|film|one)_(?:called|titled|named)
    """),
    Cue.MUSING: anywhere(r"""
        lol+ lmao (?:ha){2,}h? jk kidding what_do_you_think wdyt thoughts\? ^(?:right|yes|no|correct)\? i_wonder ^maybe
        next_time_(?:we_(?:should|could|can)|you_are) ^we_(?:should|could).*next_time ^some(?:one|body)_should
        told_you_.{0,40}would maybe$ should_probably ^what_if or_not\?
    """),
}
_RELATIVE_CLAUSE = r"(?:thing|\w{3}s) (?:that|you|they) .*"
_PAST_OR_FORECAST = anywhere(r"""
    was were had did didnt got went came been would will wont might going_to probably seems? looks? sounds?
    \w+ed_(?:the|it)
""")
# Signs that a clause describes, judges or names something, when it has no mood of its own.
_DESCRIBING = anywhere(rf"""
    (?:is|are|am|its|thats|theres)(?!_(?:\w+ly_)?{PARTICIPLE}\b) \w+ing$ ^(?:\w+_){{0,2}}\w\w+[^e]ed
    ^\S+(?:_\S+){{0,2}}$ ^(?:if|when)(?:_\S+){{1,4}}$ ^(?:every|each)_time ^whenever_i
    (?<!^)(?<!if_)(?<!when_)(?:always|never) anymore keeps? loves? likes? feels? takes ^any(?:one|body)_(?!who)\w+ cant
    doesnt so too very really right great good nice best fine again here there up down still just thanks?
""")
_REQUEST_AS_QUESTION = opening(rf"(?:{FILLER}_)*(?:can|could|would|will)_(?:you|we)")
_OBLIGATION = anywhere(
    rf"{_YOU_MUST} make_sure ensure ^please_{GERUND} be_sure remember_to dont_forget(?!_(?:its|we|i)\b)"
)
# In "if a client says no, ask why", nobody is being quoted.
_NOT_REPORTING = opening("if when(?!_i_was) whenever unless before any_?time dont never always stop only")
_MOODS = {Cue.BAN, Cue.MANNER, Cue.NORM, Cue.DETAIL, Cue.ORDER}

_ENDEARMENT = any_of("mom mum dad honey babe baby darling sweetie dear son kids mate buddy sis grandma grandpa")
_NOT_A_NAME = any_of(rf"""
    {FILLER} {FUTURE} {VERB} {WORK}s? no+ nope nah wrong incorrect correction always never stop enough dont sure ever
    \w{{4,}}(?:ly|ing|ed) \w+days? \w+tions? weekends? mornings? overall \w{{3,}}[^aeiu]s hiya heya noted yikes oops
    damn wtf bad better meh
""")
_NAME = rf"(?!{_NOT_A_NAME}\b)[a-z]{{2,12}}"
_VOCATIVE = rf"(?:(?:hey|hi|hello|yo|thanks|ok|oh|sorry|mr|mrs|ms|dr) )?{_NAME}(?: and {_NAME})?"
_VOCATIVE_WITHOUT_COMMA = rf"@\w|(?:hey )?{_ENDEARMENT}\b|(?:hey|hi) {_NAME} (?:please|dont|can|never|always)"
_CLOSING_VOCATIVE = rf"(?:^{_ENDEARMENT}|\b(?:honey|babe|darling|sweetie))\??$"


def cues(clause: str) -> set[Cue]:
    rest = compiled(_LEAD).sub("", clause, count=1)
    found = cues_in(clause, _IN_THE_CLAUSE) | cues_in(rest, AT_THE_VERB)
    if not rest:
        return found | {Cue.EMPTY}
    if compiled(_NOT_REPORTING).match(rest):
        found.discard(Cue.QUOTING)
    if compiled(_REQUEST_AS_QUESTION).match(clause):
        found.add(Cue.QUESTION)
    if compiled(_OBLIGATION).search(clause) or compiled(NORM).search(rest):
        found.add(Cue.NORM)
    if compiled(_A_FACT_TO_KEEP).match(clause):
        return found - {Cue.ASIDE, Cue.POINTING} | {Cue.FUTURE}
    if found & _MOODS or Cue.COMPLAINT in found:
        return found
    if compiled(_PAST_OR_FORECAST).search(compiled(_RELATIVE_CLAUSE).sub("", rest)):
        return found | {Cue.ASIDE}
    return found if compiled(_DESCRIBING).search(rest) else found | {Cue.TIMELESS}


def addresses_a_person(clauses: list[str]) -> bool:
    """A lone unknown word before the first comma is taken for a name."""
    named = len(clauses) > 1 and compiled(_VOCATIVE).fullmatch(clauses[0])
    at_start = named or compiled(_VOCATIVE_WITHOUT_COMMA).match(clauses[0])
    return bool(at_start or compiled(_CLOSING_VOCATIVE).search(clauses[-1]))
