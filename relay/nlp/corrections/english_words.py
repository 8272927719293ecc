"""English word classes, in folded spelling."""

from relay.base import any_of


def anywhere(patterns: str) -> str:
    return rf"(?a)(?<![a-z0-9])(?=\S){any_of(patterns)}(?![a-z0-9])"


def opening(patterns: str) -> str:
    return rf"(?a)^{any_of(patterns)}(?![a-z0-9])"


DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
GERUND = "(?!(?:some|any|no|every)?thing|morning|evening|meeting|during)[a-z'-]{2,}ing"
# Verbs that say how work is to be done.
MANNER_VERB = any_of("""
    use prefer keep(?!_(?:going|it_up|up|at_it|me_posted|me_updated|an_eye|trying)) stick_(?:to|with) default_to cite
    spell capitali[sz]e abbreviate indent format refer_to address_(?:me|\\w+_as) sign_(?!up|in|into)\\w+ prefix suffix
    limit treat assume round lead_with favou?r follow(?!_up) prioriti[sz]e italici[sz]e speak
    call_me_(?!back|when|if|later|at|on|after|before|in|now|asap|once|tomorrow|tonight)\\w+
    be_(?:more|less|brief|honest|short|clear|careful_(?:with|to)|professional|friendly|concise|direct|polite|formal|specific|blunt|terse|consistent|explicit|precise)
    (?:cut|drop|lose|ditch|skip)_the (?:tone|dial)_(?:it_)?(?:down|back) go_easy_on get_to_the_point
""")
# Verbs of jobs that end.
ERRAND_VERB = any_of("""
    find look search fetch grab pull_up show tell_me give_me get_me send_me draft book order buy fix help remind
    summari[sz]e translate explain list calculate research investigate restart reboot cancel resend redo rewrite retry
    take_a_look generate create prepare print try
""")
DETAIL_VERB = any_of("""
    include add put attach mention state bold highlight label number tag b?cc link convert skip omit sort group split
    flag mark note log store save back_up proofread double.?check (?:start|end|open|begin)(?=_.{0,30}with)
""")
_OTHER_VERB = any_of("""
    accept acknowledge add address adjust alert allow announce answer apologi[sz]e append apply approve archive ask
    assign attach back batch bcc be begin bill block bold branch break bring build bump bundle call cap cc change charge
    check choose clean clear close come comment commit compare compress confirm contact convert copy count credit cut
    default delete deliver deploy describe disable disclose discuss display dm do document double.?check download drop
    edit email enable encrypt end ensure escalate escape exceed exclude expose export file fill filter finish flag
    force.?push force forward get give go greet group guess hand handle hard.?code hide highlight hold ignore include
    inform insert install invent invite invoice keep label leave let link lint loop log lock make mark match measure
    mention merge message mix modify move name note notify number offer omit open output overwrite paste pause pay pick
    pin ping place plan post prepend present preserve promise proofread provide publish pull push put quote raise read
    rebase recommend record redact refer refund reject release rely remove rename repeat replace reply report request
    require reset respond retain return reveal review route run save say schedule send separate set share ship shorten
    sign skip sort specify split squash start state stay stick store strip submit suggest switch sync tag take talk tell
    test text thank tick touch track trim trust turn type update upgrade upload validate verify wait wake warn watch
    work wrap write anonymi[sz]e align blur boil bundle carry centre center chase cite clarify collect combine consider
    consult cover crop date defer define describe dim direct divide double draw earmark embed emphasi[sz]e enter err
    estimate feed finali[sz]e focus freeze gather group hedge identify indicate interrupt introduce join kill lay lean
    load lower mask meet mirror mute nag nudge obtain opt pack pad pass phrase point price process prompt propose
    protect question rank reach reassure reconcile reduce reference refuse register reorder rephrase reserve resize
    restrict retire revert ring roll rotate scan seek select sell serve shut silence simplify source spend stack stamp
    structure substitute supply surface swap throw tidy time title transfer underline wash water weigh withhold word
""")
VERB = f"(?:{MANNER_VERB}|{ERRAND_VERB}|{_OTHER_VERB})"

# Closed classes: with these known, an unknown word is a noun, a verb or an adjective, and its place tells which.
DETERMINER = any_of("the a an this that these those my your our his her their some another")
PREPOSITION = any_of("""
    in on at to for from with without by as into onto over under above below before after during within through via per
    between outside inside about until than
""")
FUNCTION_WORD = any_of(rf"""
    {DETERMINER} {PREPOSITION} i you we he she it they me us him them its thats theres heres whats lets there here is
    are was were am be been has have had do does did can could will would should must may might and or but so if when
    not no yes what why how who where which of up out off down always sometimes perhaps thanks cheers congrats oops
""")
PLURAL = rf"(?:(?!{FUNCTION_WORD}\b)[a-z-]{{2,}}[^su\W]s|people|staff|children)"
PARTICIPLE = any_of(r"""
    \w{2,}ed sent kept written done made put paid held left shown given taken hidden set cut read told built sold spelt
""")
# After "always" or "never", any word but these starts an order.
NOT_A_BARE_VERB = any_of(r"""
    \w+(?:[^e]ed|ing|[^s]s|ly|ful|ous|able|er) been seen heard thought knew known got gotten had was were did done said
    saw met felt made went gone came told sent took taken found understood meant liked agreed gonna a an the this that
    so too on in at for with to by from here there up my your our you i we it will would can could have again ever
    enough good nice great fun happy glad best welcome late busy ready easy hard sure something one some more quite very
    \w{1,2} right wrong sunny funny tricky love forget mind know
""")
# After "don't" these mean "I don't", or comfort someone.
STATE_OR_COMFORT = any_of("""
    know think care mind worry panic stress fret sweat bother(?!_me|_\\w+ing) hesitate understand remember recall see
    feel like love want(?!_(?:any|you|to_see)) need have believe blame judge cry laugh jinx tempt hate rush miss
    quote_me mention_it even really get_(?:me|it|why|how|what|too|your_hopes|ahead) ask(?:_me)?(?:$|_why|_how)
    tell_anyone tell_me_(?:you|it|its|thats|that|we|the)
    be_(?:so_|too_|such_)?(?:silly|shy|sad|mad|late|sorry|afraid|ridiculous|a_stranger|hard|like|surprised|stupid)
    wait_up work_too spend_too take_(?:it|this|that|my_word) beat hold_your give_up look_at_me count_(?:on|your)
    let_(?:it|that|them|him|her|me_keep|the_\\w+_(?:bite|get)) go_there push_(?:it|your) these those disturb
    start_without you we they overthink suppose reckon mean agree
""")

WORK = any_of("""
    repl(?:y|ie|ying) answer response respond message e?mail(?:ing)? subject newsletter report summar(?:y|ie) digest
    briefing update draft post(?:ing)? tweet thread article blog caption headline title heading header footer copy
    paragraph sentence word(?:ing)? phrase line bullet list table chart graph slide deck doc document(?:ation)? note
    minutes agenda emoji? emoticon hashtag exclamation (?:em.?)?dash(?:e)? comma semicolon punctuation caps case bold
    italic markdown html pdf csv json yaml docx excel spreadsheet sheet font format(?:ting)? template tone style voice
    jargon buzzword slang acronym abbreviation spelling typo grammar filler fluff preamble disclaimer intro greeting
    apolog(?:y|ie|i[sz]e|i[sz]ing) signature sign.?off name source citation cite reference link url image photo logo
    screenshot attachment file(?:name)? folder director(?:y|ie) path english chinese spanish french german japanese
    language unit metric celsius date time.?zone timestamp utc iso currency usd eur(?:o)? dollar rmb gbp price pricing
    quote invoice receipt tax vat discount refund payment expense budget contract order number figure decimal percentage
    customer client vendor supplier lead user competitor brand product code repo(?:sitory)? branch(?:e)? main master
    commit(?:ting)? push(?:ing)? merg(?:e|ing) pr review test(?:ing)? lint(?:er)? build deploy(?:ing|ment)? release
    prod(?:uction)? staging server database db migration schema quer(?:y|ie) sql api endpoint port config script command
    function variable comment type tab space indent(?:ation)? dependenc(?:y|ie) package librar(?:y|ie) p?npm yarn pip uv
    git docker python typescript sudo log backup secret key token password credential data error alert notification
    notify ping(?:ing)? reminder ticket issue task job cron agent model output result channel slack calendar invite
    publish(?:ing)? delet(?:e|ing) overwrit(?:e|ing) b?cc approval permission confirm(?:ation)? guess(?:ing)? concise
    brief verbose formal translation version changelog readme estimate proposal plan casual retr(?:y|ie) deadline
    small_talk failure amount cost card subscription address account spend(?:ing)? purchase schedul(?:e|ing)
    book(?:ing)? recommend(?:ation)? suggest(?:ion)? revenue flight corporate human text total item miles
    kilomet(?:re|er) source stat(?:istic)? fact inbox content
""")
PERSON = any_of("""
    he she they someone somebody people everyone mom mum dad boss manager wife husband doctor teacher lawyer coach
    (?:my|his|her|their)_(?:old_)?(?:friend|mother|father|grand\\w+|sister|brother|son|daughter|boss|manager|wife|husband)
""")
# Words that open a clause and change nothing.
FILLER = any_of("""
    please just also and but so ok(?:ay)? oh ah hey hi hello well now then yes yeah yep right alright look(?=$) listen
    seriously honestly actually really basically generally ideally preferably simply anyway btw fyi ps ugh+ argh+ hm+
    um+ uh+ yo oi omg ffs jeez god jesus wow dude man bro thanks thx thank_you great good nice cool fine perfect sorry
    again still team all everyone everybody guys folks agents? bots? important reminder note(?=$|_that) remember(?=$)
    first second better(?=_(?:to|use|not)) finally lastly plus otherwise instead however look_here come_on
    one_more_thing by_the_way for_the_love_of_god
""")
