"""The shapes of an English order, ban or norm, and of what only resembles one."""

from relay.base import any_of
from relay.nlp.clauses import QUOTED
from relay.nlp.corrections.cues import Cue
from relay.nlp.corrections.english_words import (
    DETAIL_VERB,
    DETERMINER,
    ERRAND_VERB,
    FUNCTION_WORD,
    GERUND,
    MANNER_VERB,
    NOT_A_BARE_VERB,
    PARTICIPLE,
    PERSON,
    PLURAL,
    PREPOSITION,
    STATE_OR_COMFORT,
    VERB,
    WORK,
    anywhere,
    opening,
)

_ANY_VERB = rf"(?:{VERB}|(?!{NOT_A_BARE_VERB}\b)[a-z-]+(?=\x20))"
# An unknown word is a verb when an object follows it: "blanch the beans".
_VERB_BY_PLACE = rf"(?!(?:{NOT_A_BARE_VERB}|{FUNCTION_WORD})\b)[a-z-]+(?=\x20(?:the|a|an|me|them|all|every|any)\b)"
_NOT_A_SUBJECT = (
    r"(?!_(?:comes|goes|is|are|was|were|has|had|looks?|seems?|went|failed|passed|done|works|arrived|\w+ed$)\b)"
)
_CONDITION = any_of("when whenever where if before after unless (?:every|each|any)_?time every each for in on with")
_MODAL = any_of("""
    must(?:nt)? should(?:nt)? shall ought_(?:not_)?to (?:may|can)_only needs?_to ha(?:ve|s)_(?:got_)?to
    (?:are|is)_(?:not_|never_|you_)?to
""")
# "It should be fine" expects; it does not require.
_GUESS = any_of(r"""
    be_(?:fine|ok|good|ready|done|back|up|there|live|fixed|able|a_\w+$|in_your|over|asleep|nice|enough|\w+ing) work
    do_it arrive have_(?:been|\w+e[dn]) see dash run$ go$
""")
# The things "I" can say that are still about the listener's work.
_WISH = any_of(r"""
    (?:would_|much_|really_|always_|only_)*(?:prefer|rather|want|need|expect|like_(?!it|th|your))
    (?:dont|never)_(?:ever_)?(?:want|need_(?:a|to_(?:know|be|see|hear)|\w+s\b)) would_like_.*(?:rather|instead)
    (?:really_)?(?:hate|dont_like|cant_stand)_(?:it_)?when_you am_(?:so_)?(?:tired|sick)_of
""")
# A content word and the space after it.
_WORD = rf"(?:(?!{FUNCTION_WORD}\b)[\w{QUOTED}-]+_)"
_QUALIFIER = rf"(?:_(?:\w+er_)?{PREPOSITION}(?:_\S+){{1,3}}?)"
# A subject that names a kind of thing: "refund requests", "anything from the bank", "every invoice".
_KIND = any_of(rf"""
    (?!{VERB}_(?:{DETERMINER}|comes|goes)\b|things)(?:all_)?(?:the_)?{_WORD}{{0,3}}{PLURAL}{_QUALIFIER}?
    (?:every|each|all|any|no)(?:thing|one|body)?(?:_\S+){{0,7}}? an?(?:_\S+){{1,5}}?
    {_WORD}{{1,2}}(?:stuff|work|content)
""")
# What is done with such things as a matter of course.
_ROUTINE = any_of(rf"""
    (?:goe?s?|comes?)_(?:straight_|out_|(?=\w+_first)\w+_)?(?:{PREPOSITION}|first|last)
    gets?_(?!so|more|better|worse|old|tired)\S+ needs? requires? belongs? stays? lives?_in defaults? takes?_priority
    (?!look|take|keep|ask|work|run|say|think|come|get|go_(?:up|down)|go$){VERB}_\S+_\S+ can_wait wants_an?
    (?:is|are)_(?:for|to_be) means? (?:is|are)_.{{1,30}}unless
    (?:is|are)_(?:always_|never_|only_)?{PARTICIPLE}_(?:in|per|by|within|as|with|to|before|on|at)
    (?:ship|start|end|stop|wait|count)s?_(?:by|with|at|in|for|as|until) (?:use|carry|include|exclude|follow|list)s?_\S+
""")

NORM = anywhere(rf"""
    {_MODAL}(?!_{_GUESS}) ^{_KIND}_(?:always_|never_|only_|dont_|doesnt_|cant_)?{_ROUTINE}
    ^we_(?:say|call|spell|write|use|charge|quote)
    (?:is|are)_(?:banned|forbidden|prohibited|off.limits|mandatory|required|(?:never|not)_(?:allowed|ok|acceptable))
    ^{_WORD}{{1,2}}is_{PARTICIPLE}_(?:in|per|as|to_the) ^(?:the_)?{_WORD}{{1,3}}(?:goes_(?:to|in|at|on)|belongs)
    ^(?:for|with)_{_WORD}{{0,2}}{PLURAL}_.*(?:always|never|only) ^gets?_{PARTICIPLE}_\w\w+
    (?:is|are)_(?:always|never)_(?:in|on|to_be|{PARTICIPLE}) ^we_(?:always_|never_|only_){_ANY_VERB} ^we_dont_{VERB}
    (?<!is_)(?<!are_)(?<!^)always_(?:in|with|as|by|via|through|first) ^(?:the|our|my)_default
    (?:needs?|gets?|requires?)_my_(?:approval|sign.?off|ok|review) (?:never|always)_(?:leaves?|(?!comes){_ROUTINE})
    ^i_(?:always_|only_)?(?:want|need|expect|would_like|like)_(?:all|every|each|(?:my_|the_)?{_WORD}{{0,2}}{PLURAL}_\w+)
    (?:it_is|its)_(?:essential|important|imperative|vital|mandatory)_(?:that|to) ^you_only_{VERB}
    i_(?:want|need|expect)_to_(?:know|hear|be_told|approve) i_only_(?:ever_)?want ^nothing_.{{0,40}}(?:gets|goes|ships)
""")

AT_THE_VERB = {
    Cue.BAN: opening(rf"""
        (?:dont|not(?=_to_))_(?:you_(?:ever|dare)_|ever_|to_)?(?!{STATE_OR_COMFORT}\b)\S+ not_(?!be\b){VERB}
        not_{GERUND} never_(?:ever_|again_|to_)?{_ANY_VERB} (?:stop|quit)_(?:{GERUND}|with|w|it_with|the_{WORK}s) avoid
        refrain_from (?:dont|never)$ no_more enough_(?:with|of) leave_(?:\S+_){{0,3}}(?:out|off|alone) at_no_\w+
        (?:\S+_){{0,6}}(?:shouldnt|mustnt|(?:should|must|shall)_(?:not|never))(?!_(?:take|matter|be_(?:a|too|long)|have))
        (?:\S+_){{1,6}}(?:is|are)_(?:not|never)_to
        (?:no|less|fewer|zero)_{_WORD}{{0,2}}(?:{WORK}|{PLURAL}|{GERUND}|{QUOTED}) under_no_circumstances i_never_want
        i_dont_(?:ever_)?want_(?:to_(?:see|hear|be|get|receive)|you|any\w*|them|{_WORD}?{PLURAL})
        i_dont_need_(?:a|to_(?:know|be|see|hear)|{PLURAL})(?:_\S+){{3}} never_you_{VERB} nobody_gets
        i_(?:really_)?(?:hate|dont_like|cant_stand)_(?:it_)?when_you i_am_(?:so_)?(?:tired|sick)_of_(?:you|your|seeing)
        you_(?:are_not_(?:\w+ed_)?to|may_not|dont_get_to|cant_just|never_(?:go|send|touch|post|publish|merge|contact))
        (?:no|(?:you_)?dont)_(?:need|have)_to_(?:ask|confirm|cc|repeat|explain|.{{1,40}}(?:every|each)_time)
    """),
    Cue.MANNER: opening(rf"""
        (?:always_|only_|ever_)*{MANNER_VERB}{_NOT_A_SUBJECT}
        i_(?:would_|much_|really_)*(?:prefer|rather_(?:you|have|get|not_be))
        i_(?:would_like|want)_.{{1,60}}(?:rather_than|instead_of) my_preference_is
        (?:reply|respond|answer|write|talk|quote|report|address)_(?:\w+_){{0,2}}(?:in|with|like|as)
        (?:ask|check_with|confirm)(?:_with)?(?:_me)?(?:$|_first|_before) only_(?:ever_)?(?:{VERB}|\w+_me)
        (?:show|list)_your
        {_WORD}{{0,2}}(?:{WORK}|{PLURAL})_(?:in|as|under)_(?!the)\S+(?:_{PLURAL})?(?:_please|_only|_every.*)?$
        (?!{PERSON}).{{0,60}}(?:\d_\w+_max|at_most|or_less)$ {_WORD}{{1,3}}no_(?:more|less|\w+er)_than
        {PLURAL}_(?:lower|upper)_?case (?:address|call|refer_to)_.{{1,30}}_(?:as|by)
        {_WORD}{{1,3}}(?:(?:on|in|for)_(?:all|every)_\w+|whenever_you|only(?:_please)?$|only_(?:for|in|on|when))
        {WORK}s?_first (?:shorter|plain|simpler)_{WORK}s? {_WORD}{WORK}s?_please$ one_{_WORD}{{1,2}}(?:per|at_a_time)
        (?!(?:{ERRAND_VERB}|add|send_\w+_to)\b){VERB}_{_WORD}{{0,2}}{PLURAL}_(?:{PREPOSITION}|first|twice|short)
    """),
    Cue.DETAIL: opening(rf"""
        {DETAIL_VERB}{_NOT_A_SUBJECT} (?:short|brief|concise|formal|casual)_{WORK}s$ check_{WORK}$
        (?:send|post)_the_(?:\w+_)?(?:digest|briefing|newsletter)_(?:at|on|by)
    """),
    Cue.ORDER: opening(rf"""
        (?:always_|only_)*(?:{VERB}|{_VERB_BY_PLACE}){_NOT_A_SUBJECT} (?:always_)+{_ANY_VERB}
        i_(?:want|need|expect|would_like)_(?!to|an?_|some)\S+_\S+ (?:if|when)_an?(?:_\S+){{6}}
        {_CONDITION}_(?:\S+_){{1,12}}?(?:(?:always|never|dont|please|just|then)_{VERB}|use|stop_and|say_so|ask_first)
        (?:when(?:ever)?|if|before|after)_(?:you_\w+|{GERUND})_(?:\S+_){{0,8}}?(?<!the_)(?<!a_)(?<!to_){VERB}_\S+
        (?:after|before|on|for|in)_(?:every|each|any)_(?:\w+_){{1,2}}{VERB}_\w+
        {_CONDITION}_(?:\S+_){{1,12}}?(?<!\bi_)(?<!we_)(?<!they_)(?<!to_){VERB}_(?:to_|down_|up_)?(?:me|the|a|an|it|them)
    """),
    Cue.ERRAND: opening(
        rf"{ERRAND_VERB} (?!include|use|keep){VERB}_(?:me_)?(?:a|an|some|another) dont_\w+_(?:it|that|this)$"
    ),
    Cue.QUESTION: opening(r"""
        (?:what|why|how|who|which)s? wheres?(?!_(?:a|an|possible|there|you)\b) whens
        when_(?:is|are|do|does|did|will|can|should) any_(?:idea|chance|news|update)s?
        (?:do|dont|have)_(?:you|we|i|they)(?!_ever_|_dare) did does didnt_(?:you|we|i|they|he|she|it|the) doesnt is isnt
        are arent was were has am
        (?:should|shall|can|could|would|will|may|shouldnt)_(?:i|we|it|they|he|she|the|this|that|you)
    """),
    Cue.ASIDE: opening(rf"""
        i(?!_{_WISH}) ill i_(?:need|want)_to(?!_(?:know|hear|be_told|see|approve)) {PERSON}(?!_(?:must|should|needs))
        .{{0,20}}on_me$ use_wh(?:ich|at)ever stop_worrying we_need_to_talk let_me_know_if my_treat will gonna
        hope(?:fully)? no_.{{1,40}}(?:left|available|sadly) no_new_\w+$ no_\w+_just
        no_\w+_(?:needed|required|necessary)$
        (?:we|it|things|that|this|there|you)_(?:will|would|might|may(?!_not)|were|was|had|are_going|can|could|never_know)
        (?:it|that|this)_(?:should|must) you_(?:always|never(?!_(?:go|send|hit|touch|post|publish|merge|contact)))
        (?:see|catch|talk_to)_you better_luck (?:be_)?(?:tired|joking|kidding|proud|exhausted|so)
        (?:try|see|watch|check_out|come|visit)(?=_(?:the|that|this|it))
        never_(?:mind|say_never|give_up|change$|stop|too|again$|a_|get_(?:old|tired))
        keep_(?:calm|the_change|dreaming|it$)
        no_(?:problem|worries|rush|idea|way|need$|thanks|kidding|pressure|clue|comment$|news|more_(?:questions|for_me))
        no_(?:\w+_)?(?:updates?|issues?|errors?|repl(?:y|ies)|response|answer|results?|data)(?:$|_(?:from|so_far|here|found))
        no_.{{1,40}}(?:so_far|yet) stop_(?:by|teasing|being_(?:so_)?(?:hard|modest|silly|dramatic)|making_me)
        take_(?:care|your_time|it_easy) remember_(?:when|how|the_time)
        let_me_(?!know|see_\w+_before|review|approve|check_\w+_before)\w+ always_(?:has|have)
        (?:you_)?dont_{STATE_OR_COMFORT}(?!_ever|_dare|_to_ask|.*(?:every|each)_time) have_(?:a|fun) say_hi
        go_(?:ahead|for_it|home) thank_you
    """),
}
