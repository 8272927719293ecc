"""Reads the cues of an English clause."""

import re

from relay.phrasing.clauses import QUOTED
from relay.phrasing.cues import Cue, cues_in
from relay.phrasing.english_words import (
    DETAIL_VERB,
    ERRAND_VERB,
    FILLER,
    LIFE,
    MANNER_VERB,
    NOT_A_BARE_VERB,
    PERSON,
    STATE_OR_COMFORT,
    VERB,
    WORK,
)
from relay.phrasing.spelling import any_of


def _anywhere(patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?=\S){any_of(patterns)}(?![a-z0-9])", re.ASCII)


def _opening(patterns: str) -> re.Pattern[str]:
    return re.compile(rf"^{any_of(patterns)}(?![a-z0-9])", re.ASCII)


_DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_DETERMINER = any_of("the a an this that these those my your our his her their some")
_NOT_A_GERUND = "(?!(?:some|any|no|every)?thing|morning|evening|meeting|during)"
_GERUND = rf"{_NOT_A_GERUND}[a-z'-]{{2,}}ing"
_ANY_VERB = rf"(?:{VERB}|(?!{NOT_A_BARE_VERB}\b)[a-z-]+(?=\x20))"

FUTURE = any_of(r"""
    from_(?:now|here|today|tomorrow|this_point)(?:_on(?:wards?)?|_forward)(?:_out)? from_now(?=_[a-z]|$)(?!_is)
    (?:going|moving)_forward(?!_with) (?:in|for)_(?:the_|all_)?future henceforth hereafter
    (?:for_)?next_time(?:_around)?
    (?:starting|as_of|effective)_(?:from_)?(?:now|today|immediately|tomorrow|next_\w+|this_week)
    (?:new|house|standing|general|ground|hard|one)_(?:rule|policy|instruction|order)s? as_a_(?:general_)?rule ^rules?$
    rule_of_thumb until_(?:further_notice|i_say)
""")
COMPLAINT = any_of(r"""
    (?:i|we)_(?:have_|had_)?(?:already_|just_)?(?:told|asked|reminded|warned)_you(?!_so)(?:_(?:before|already|twice|this))*
    i_(?:have_)?(?:already_said|said(?=_no_|_not_|_to_|_never|_dont))(?:_this|_it)? i_(?:have_)?said_(?:this|it)_\w+
    how_many_(?:more_)?times(?:_(?:do|must|have)_i(?:_have_to|_need_to)?_\w+(?:_you|_this|_it)?|\??$)
    for_the_(?:last|\w+th|second|third|\d+\w\w)_time (?:second|third|\w+th|3rd|last)_time_(?:i_am|you|now|this|telling)
    (?:like|as)_i_(?:said|told_you)_(?:before|last_time) i_keep_(?:telling_you|saying) ^told_you(?!_so) once_again
    ^wrong_again we_(?:have_)?(?:been_over|talked_about|discussed)_this
    (?:didnt|havent)_i_(?:tell|told|say|said|ask)(?:_you)? what_did_i_(?:say|tell_you)_about
""")
_TAKE_NOTE = any_of(r"""
    ^(?:always|ever|every_time|no_exceptions|under_\w+_circumstances|remember|never_again)$
    remember_(?:that|this)(?:$|_(?:our|my|i|we|all|the)\b) (?:keep|bear)_(?:that_|this_)?in_mind get_it_right
    make_it_a_(?:habit|rule) (?:make_that|thats)_(?:the|a)_(?:default|rule|standard|habit)
""")
_GRIEVANCE = rf"""
    (?:why_do_)?you_keep_{_GERUND} why_(?:do|are|must)_you_(?:always|still) you_are_still_{_GERUND}
    you_(?:\w+ed|forgot|put|sent|wrote|left|did|made|got)_.{{0,50}}again
"""
_HABIT = any_of(r"""
    always never(?!_mind) ever anymore no_longer no_more (?:every|each|any)_(?:single_)?time whenever by_default
    (?:every|each)_(?:\w*day|morning|evening|night|week|month) at_all_times (?:daily|nightly|weekly|monthly)$
    no_exceptions under_(?:no|any)_circumstances
    without_(?:asking|checking|telling|my_\w+|(?:\w+_)?(?:approval|permission))
""")
_REQUEST = any_of(r"""
    (?:can|could|would|will)_(?:you|we(?=_(?:please_)?(?:stop|not)))(?:_mind)? is_it_too_much_to_ask_(?:you_)?to
    i_(?:would_|really_)?(?:want|need|like|expect|prefer)_(?:for_)?you(?:_to)? i_would_rather_you(?!_didnt) lets let_us
    i_would_appreciate_it_if_you(?:_could)?
    (?:make_it_a_(?:habit|rule)|remember|dont_forget|be_sure|try(?=_to)|make_sure)(?:_to|_that|_you)?
""")
_YOU_MUST = any_of("you_(?:really_)?(?:should|must|need_to|have_to|are_to|are_supposed_to|gotta)")
# What may stand before the verb of an order.
_LEAD = re.compile(rf"(?:(?:{FUTURE}|{COMPLAINT}|{_REQUEST}|{_YOU_MUST}|{FILLER}|to)(?![a-z0-9]) ?)*", re.ASCII)
_NOT_A_SUBJECT = r"(?!_(?:is|are|was|were|has|had|looks?|seems?|went|failed|passed|done|works|\w+ed$)\b)"
_CONDITION = any_of("when whenever if before after unless (?:every|each|any)_time for in on with")
_MODAL = any_of("must(?:nt)? should(?:nt)? shall needs?_to ha(?:ve|s)_to (?:are|is)_to")
# "It should be fine" expects; it does not require.
_GUESS = any_of(r"be_(?:fine|ok|good|ready|done|back|up|there|live|fixed|able|in_your|\w+ing) work have_\w+e[dn]")
# The things "I" can say that are still about the listener's work.
_WISH = any_of("""
    (?:would_|much_)?(?:prefer|rather|want|need|expect|like_(?:my|all|every)) (?:dont|never)_(?:ever_)?want
    (?:hate|dont_like|cant_stand)_(?:it_)?when_you am_(?:so_)?(?:tired|sick)_of
""")

_IN_THE_CLAUSE = {
    Cue.FUTURE: _anywhere(f"{FUTURE} {_TAKE_NOTE}"),
    Cue.COMPLAINT: _anywhere(f"{COMPLAINT} {_GRIEVANCE}"),
    Cue.HABIT: _anywhere(rf"""
        {_HABIT} (?:dont|not)_.{{1,80}}_again (?:stop|quit|avoid|refrain_from)_(?:{_GERUND}|with|w) enough_(?:with|of)
    """),
    Cue.OCCASION: _anywhere(rf"""
        (?:before|after|when|while|without)_{_GERUND} (?:before|when|if)_(?:you|a|an|any\w*|some\w+|unsure|in_doubt|not)
        (?:before|after)_(?:every|each) unless
        (?:on|at|during|over|skip)_(?:{_DAY}s|weekends|the_weekends|night|holidays) ^(?:when|if)_i_(?:say|ask|send)
        ^(?:whenever|(?:every|each|any)_?time) ^if_(?:it_?i?s|there|the)\b
        ^any(?:thing)?_(?:\w+_)?(?:over|under|above|from|that|with|involving)
        (?:in|for|on|to|with)_(?:all|every|each|any)_(?!of)\w+
    """),
    Cue.GENERIC: _anywhere(rf"""
        all every each any anything everything only (?:{VERB}|in|for|from|to|on|with|no|your|^)_?(?<![a-z]){WORK}s
        (?:{VERB}|in|for)_(?!{_DETERMINER}_|me_|\d)\w+_{WORK}s
        (?:dont|not)_\w+_(?!{_DETERMINER}_|me_)(?:\w+_)?\w{{3,}}[^su\W]s (?:more|fewer|less)_than
        ^use_(?!{_DETERMINER}_|which|what|it|mine)\w+
    """),
    Cue.POINTING: _anywhere(r"""
        (?:this|that|these|those)(?!_(?:repo|project|team|group|channel|chat|you|i|we|the|is|are)\b) him her
        ^(?!keep)(?:\w+_){1,2}(?:it|them) (?:on|about|with)_it$ the_(?:first|second|third|last|other|latest|same)
        (?:is|its)_(?:at|on)_(?:\d+|\w+day)
    """),
    Cue.ONCE: _anywhere(rf"""
        today tonight tomorrow yesterday yet asap later now$ for_(?:now|the_moment|once) right_(?:now|away) eod
        this_(?:time|once|one|morning|afternoon|evening|week(?:end)?|month|round|{_DAY}) (?:that|the_other)_one
        (?:next|last)_(?:weeks?|months?|night|{_DAY}) (?:by|until|till)_(?:noon|{_DAY}|i_\w+) todays tomorrows
        yesterdays in_(?:a|an|\d+)_(?:sec|second|min|minute|hour|bit|moment)s?$ real_quick
        a_(?:sec|second|minute|moment)
        (?:when|if|whenever|once)_you_(?:can|get|have_(?:a|time)|are_(?:done|free|ready|back|here)|land|arrive|want|need_a)
        (?:when|once)_.{{1,30}}(?:done|ready|finished|finishes|up|in)$ before_you_(?:leave|go|head|log_off)
        i_am_(?:still_)?{_GERUND} (?:hold|hang)_(?:on|off) ^wait$ already_(?:did|sent|done)
    """),
    Cue.FAULT: _anywhere(r"""
        ^(?:no+|nope|nah|wrong|incorrect|correction|actually|again)$ ^no_(?:its|use|the|we)
        (?:is|thats|its)_(?:wrong|not_right|not_how|not_what) ^wrong
        too_(?:long|wordy|formal|casual|verbose|many|much|stiff|vague|salesy)
    """),
    Cue.CONTRAST: _anywhere(rf"""
        ^never_{QUOTED}
        ^not_(?!sure|yet|bad|really|now|a_|that|too|much|me|my|so|at_all|even|quite|going|to_)[\w{QUOTED}]+ instead_of
        rather_than (?:use|its|in|as|is|are|me|say|write|to)_(?:\S+_){{1,3}}not_\S+
    """),
    Cue.WORK: _anywhere(rf"{WORK}s? {QUOTED}"),
    Cue.LIFE: _anywhere(LIFE),
    Cue.RHETORICAL: _anywhere(rf"""
        (?:can|could|would|will)_(?:you|we)_(?:please_|just_|maybe_|mind_)*(?:stop|quit|not|never)
        (?:can|could|would|will)_you_(?!(?:always_)?(?:tell(?!_me_(?:which|when|before))|remind|explain|see)).{{0,120}}(?:{FUTURE}|{_HABIT})
        {FUTURE}_(?:can|could|would)_you how_many_(?:more_)?times_(?:do|must|have)_i
        (?:didnt|havent)_i_(?:tell|told|say) what_did_i_(?:say|tell_you)_about too_much_to_ask {_GRIEVANCE}
    """),
    Cue.QUOTING: _anywhere(rf"""
        (?<!\bi_)(?<!\bwe_)(?<!\byou_)(?<!have_)(?<!already_)(?<!^)(?:said|told_(?:me|us|him|her|them)|asked_(?:me|us))
        (?:{PERSON}|^(?:the_(?:\w+_)?)?(?!it\b)\w+)_(?:always_|also_)?(?:says|thinks|wants_(?:us|me)|tells|wrote|mentioned|keeps_\w+ing)
        used_to_say i_(?:told|asked)_(?!you)\w+ (?:was|were)_(?:told|like) according_to apparently i_(?:heard|read)
        note_to_self (?:my|years)_(?:motto|resolution|rule) as_they_say the_saying i_(?:swear|promised?) you_said
        had_a_rule lesson_learne[dt] life_(?:tip|lesson|advice)
    """),
    Cue.MUSING: _anywhere(r"""
        lol+ lmao (?:ha){2,}h? jk kidding what_do_you_think wdyt thoughts\? ^(?:right|yes|no|correct)\? i_wonder ^maybe
        next_time_(?:we_(?:should|could|can)|you_are) told_you_.{0,40}would maybe$ should_probably ^what_if or_not\?
    """),
}
_AT_THE_VERB = {
    Cue.BAN: _opening(rf"""
        (?:dont|not(?=_to_))_(?:you_(?:ever|dare)_|ever_|to_)?(?!{STATE_OR_COMFORT}\b)\S+ not_(?!be\b){VERB}
        not_{_GERUND} never_(?:ever_|again_)?{_ANY_VERB} (?:stop|quit)_(?:{_GERUND}|with|w|it_with|the_{WORK}s) avoid
        refrain_from (?:dont|never)$
        (?:\w+_){{0,4}}(?:shouldnt|mustnt|(?:should|must)_(?:not|never))(?!_(?:take|matter|be_(?:a|too|long|hard)|have_\w+e[dn]))
        no_more enough_(?:with|of) (?:no|less|fewer|zero)_(?:\w+_)?(?:{WORK}s?|{_GERUND}|{QUOTED}) leave_out
        i_would_(?:rather|prefer(?:_if|_it_if)?)_you_didnt no_(?:\w+_)?\w+s_(?:before|after|on_\w+days|unless|without)
        under_no_circumstances i_(?:dont|never)_(?:ever_)?want_(?:to_see|to_hear|you|any(?:more)?|{WORK}s)
        i_(?:hate|dont_like|cant_stand)_(?:it_)?when_you you_(?:are_not_(?:allowed|to)|may_not|shouldnt|mustnt)
        i_am_(?:so_)?(?:tired|sick)_of_(?:you|your|seeing) no_need_to_(?:apologi[sz]e_every|ask|confirm|cc|repeat)
    """),
    Cue.MANNER: _opening(rf"""
        (?:always_|only_)?{MANNER_VERB}{_NOT_A_SUBJECT} i_(?:would_|much_)?prefer i_(?:like|want)_(?:my_|all_)?{WORK}s
        (?:reply|respond|answer|write|talk|quote|report|address)_(?:to_\w+_)?(?:only_)?(?:in|with|like|as)
        (?:ask|check_with|confirm)(?:_with)?(?:_me)?(?:$|_first|_before) {WORK}s_(?:in|as)_\S+$ {WORK}s_under_\d+
        (?:show|list)_your (?!{_DETERMINER}_)(?:\w+_){{1,3}}(?:on|in|for)_(?:all|every)_\w+(?:_please)?$
        {WORK}s?_(?:only|first|in_{WORK}(?:_only)?$) {VERB}_(?:\w+_)?{WORK}s_(?:\w+_)?(?:as|in|at|under|with|by|to)
        (?:shorter|plain|simpler)_{WORK}s? only_{VERB} (?!the_|a_)\w+_{WORK}s?_(?:please|only)$
        (?:include|add|put|attach|mention|state|show|give|provide)_.{{1,50}}(?:in|to|with|on|for|of)_(?:\w+_)?{WORK}s
    """),
    Cue.DETAIL: _opening(rf"""
        {DETAIL_VERB}{_NOT_A_SUBJECT} (?:short|brief|concise|formal|casual)_{WORK}s$ check_{WORK}$
        (?:send|post)_the_(?:\w+_)?(?:digest|briefing|newsletter)_(?:at|on|by)
    """),
    Cue.ORDER: _opening(rf"""
        (?:always_|only_)?{VERB}{_NOT_A_SUBJECT} always_{_ANY_VERB}
        {_CONDITION}_(?:\S+_){{1,8}}?(?:(?:always|never|dont|please|just)_{VERB}|use|(?:ask|tell|ping|let|notify)_me)
        (?:when(?:ever)?|if|before|after)_(?:you_\w+|{_GERUND})_(?:\S+_){{0,6}}?(?<!the_)(?<!a_)(?<!to_){VERB}_\S+
        (?:after|before|on|for|in)_(?:every|each|any)_(?:\w+_){{1,2}}{VERB}_\w+
        (?:whenever|if|when|(?:every|each)_\w+)_(?:\S+_){{0,8}}?(?<!you_)(?<!i_)(?<!we_){VERB}_(?:to_)?(?:me|the|a|an|it)
    """),
    Cue.NORM: _anywhere(rf"""
        {_MODAL}(?!_{_GUESS}) ^(?!{_DETERMINER}_)(?:\w+_)?{WORK}s_need ^nothing_(?:gets|goes|ships)
        ^we_(?:say|call|spell|write) (?:is|are)_(?:not_allowed|banned|forbidden|off.limits|mandatory|required)
        ^i_(?:want|need|expect|would_like)_(?:all|every)
        {WORK}s_(?:always_|never_|only_)?(?:go|goes|get|need|belong|live|stay)
        (?:is|are)_(?:always|never)_(?:in|to_be|sent|written|(?:report|quot|stor|list|includ|us|spell|bill|nam|sav)ed)
        ^we_(?:always_|never_|only_|dont_)(?:{VERB}) ^we_use
        (?:needs?|gets?|requires?)_my_(?:approval|sign.?off|ok|review)
        (?:never|always)_(?:leaves?|goe?s?_(?:to|out|in|through))
        ^(?:every|each|all)_(?:\w+_){{1,2}}(?:needs?|gets?|goe?s?)
    """),
    Cue.ERRAND: _opening(
        rf"{ERRAND_VERB} (?!include|use|keep){VERB}_(?:me_)?(?:a|an|some|another) dont_\w+_(?:it|that|this)$"
    ),
    Cue.QUESTION: _opening(r"""
        (?:what|why|how|who|where|which)s? when_(?:is|are|do|does|did|will|can|should) any_(?:idea|chance|news|update)s?
        (?:do|dont|have)_(?:you|we|i|they)(?!_ever_|_dare) did does didnt_(?:you|we|i|they|he|she|it|the) doesnt is isnt
        are arent was were has am
        (?:should|shall|can|could|would|will|may|shouldnt)_(?:i|we|it|they|he|she|the|this|that|you)
    """),
    Cue.ASIDE: _opening(rf"""
        i(?!_{_WISH}) ill i_(?:need|want)_to {PERSON}(?!_(?:must|should|needs)) .{{0,20}}on_me$ use_wh(?:ich|at)ever
        stop_worrying we_need_to_talk my_treat will gonna hope(?:fully)?
        (?:we|it|things|that|this|there|you)_(?:will|would|might|may(?!_not)|were|was|had|are_going|can|could|never_know)
        (?:it|that|this)_(?:should|must) you_(?:always|never(?!_(?:send|hit|touch|post|publish|merge|contact)))
        (?:see|catch|talk_to)_you better_luck (?:be_)?(?:tired|joking|kidding|proud|exhausted|so)
        (?:try|see|watch|check_out|come|visit)(?=_(?:the|that|this|it))
        never_(?:mind|say_never|give_up|change$|stop|too|again$|a_|get_(?:old|tired)) keep_(?:calm|the_change|dreaming)
        no_(?:problem|worries|rush|idea|way|need$|thanks|kidding|pressure|clue|comment$|news|more_(?:questions|for_me))
        no_(?:\w+_)?(?:updates?|issues?|errors?|repl(?:y|ies)|response|answer|results?|data)(?:$|_(?:from|so_far|here|found))
        no_.{{1,40}}(?:so_far|yet) stop_(?:by|teasing|being_(?:so_)?(?:hard|modest|silly|dramatic)|making_me)
        take_(?:care|your_time|it_easy) remember_(?:when|how|the_time)
        let_me_(?!know|see_\w+_before|review|approve|check_\w+_before)\w+ always_(?:has|have)
        (?:you_)?dont_{STATE_OR_COMFORT}(?!_ever|_dare) have_(?:a|fun) say_hi go_(?:ahead|for_it|home) thank_you
    """),
}
_PAST_OR_FORECAST = _anywhere(r"""
    was were had did didnt got went came been would will wont might going_to probably seems? looks? sounds?
    \w+ed_(?:the|it)
""")
_REQUEST_AS_QUESTION = _opening(rf"(?:{FILLER}_)*(?:can|could|would|will)_(?:you|we)")
_OBLIGATION = _anywhere(rf"{_YOU_MUST} make_sure be_sure remember_(?:to|that) dont_forget")
_MOODS = {Cue.BAN, Cue.MANNER, Cue.NORM, Cue.DETAIL, Cue.ORDER}

_ENDEARMENT = any_of("mom mum dad honey babe baby darling sweetie dear son kids mate buddy love sis grandma grandpa")
_NOT_A_NAME = any_of(rf"""
    {FILLER} {FUTURE} {VERB} {WORK}s? no+ nope nah wrong incorrect correction always never stop enough dont sure ever
    \w{{4,}}(?:ly|ing|ed) \w+days? \w+tions? weekends? mornings? overall noted yo yikes oops damn wtf bad better meh
""")
_NAME = rf"(?!{_NOT_A_NAME}\b)[a-z]{{2,12}}"
_CALL = re.compile(rf"(?:(?:hey|hi|hello|yo|thanks|ok|oh|sorry|mr|mrs|ms|dr) )?{_NAME}(?: and {_NAME})?")
_CALL_WITHOUT_A_COMMA = re.compile(rf"@\w|(?:hey )?{_ENDEARMENT}\b|(?:hey|hi) {_NAME} (?:please|dont|can|never|always)")
_CLOSING_CALL = re.compile(rf"(?:^{_ENDEARMENT}|\b(?:honey|babe|darling|sweetie))\??$")


def cues(clause: str) -> set[Cue]:
    lead = _LEAD.match(clause)
    rest = clause[lead.end() :] if lead else clause
    found = cues_in(clause, _IN_THE_CLAUSE) | cues_in(rest, _AT_THE_VERB)
    if _REQUEST_AS_QUESTION.match(clause):
        found.add(Cue.QUESTION)
    if _OBLIGATION.search(clause):
        found.add(Cue.NORM)
    if not found & _MOODS and Cue.COMPLAINT not in found and _PAST_OR_FORECAST.search(rest):
        found.add(Cue.ASIDE)
    return found


def calls_a_person(clauses: list[str]) -> bool:
    """A lone unknown word before the first comma is taken for a name."""
    named = len(clauses) > 1 and _CALL.fullmatch(clauses[0])
    return bool(named or _CALL_WITHOUT_A_COMMA.match(clauses[0]) or _CLOSING_CALL.search(clauses[-1]))
