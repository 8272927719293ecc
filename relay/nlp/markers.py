"""The set phrases that announce a rule. They say nothing of its subject, so comparing and listing rules skip them."""

from relay.base import any_of

ENGLISH_FUTURE = any_of(r"""
    from_(?:now|here|today|tomorrow|this_point|this_day)(?:_on(?:wards?)?|_forward)(?:_out)?
    from_now(?=_[a-z]|$)(?!_is) (?:going|moving)_forward(?!_with) (?:in|for)_(?:the_|all_)?future(?:_reference)?
    ^from_(?:today|tomorrow|next_\w+) henceforth hereafter (?:for_(?:the_)?|^the_|(?<!the_))next_times?(?:_a?round)?
    (?:starting|as_of|effective|^since)_(?:from_)?(?:now|today|immediately|tomorrow|next_\w+|this_week)
    (?:new|house|standing|general|ground|hard|golden|one)_(?:rule|policy|instruction|order)s? as_a_(?:general_)?rule
    ^(?:rules?|policy)$ rule_of_thumb until_(?:further_notice|i_say)
""")
ENGLISH_COMPLAINT = (
    any_of(r"""
    (?:i|we)_(?:have_|had_)?(?:already_|just_)?(?:told|asked|reminded|warned)_you(?!_so)
    (?:i|we)_(?:have_)?(?:already_said|said(?=_no_|_not_|_to_|_never|_dont))(?:_this|_it)?
    i_(?:have_)?(?:said|mentioned|asked)_(?:(?:this|it)_\w+|before|already)
    i_(?:have_)?(?:told|said)_(?:many|several|\w+)_times
    how_many_(?:more_)?times(?:_(?:do|must|have)_i(?:_have_to|_need_to)?_\w+(?:_you|_this|_it)?|\??$)
    for_the_(?:last|\w+th|second|third|\d+\w\w)_time
    (?:second|third|\b\w+th|3rd|last)_time_(?:i_am|you|now|this|telling)
    (?:like|as)_i_(?:said|told_you)_(?:before|last_time) i_keep_(?:telling_you|saying) ^told_you(?!_so) once_again
    ^wrong_again we_(?:have_)?(?:been_over|talked_about|discussed)_this
    (?:didnt|havent)_i_(?:tell|told|say|said|ask)(?:_you)? what_did_i_(?:say|tell_you)_about
""")
    + any_of("_before _already _twice _this")
    + "*"
)

# After a time or an event, 以后 means "after".
_NOT_AFTER_AN_EVENT = r"(?<![\d点分天年月周号日时完了到好束班饭课会来去家线级新布业婚大前久钟休假学])"
CHINESE_FUTURE = any_of(rf"""
    (?:{_NOT_AFTER_AN_EVENT}|(?<=对了)|(?<=好了))以[后候](?!的[路事日]|常|有钱) 今后 往后(?![推挪延排放])
    日后(?=[都请别不]) (?:^|(?<=[你们那请烦]))(?:之后|后续|后面|接下来|未来)(?=.{{0,12}}[都别不所一统每请记])
    (?<![一上])下一?[次回](?!的|会议|例会|活动|是|再也|.{{2}}[在是].{{2,3}}$)
    (?!现在开始.{{0,3}}$)[从自]?(?:现在|今天|今日|明天|即日|即刻|下周|下个?月|这周|本周)(?:起|开始)(?!下|了|.{{0,4}}啦)
    从此 从今 新规[矩定则] [立定][个条]?规矩
""")
CHINESE_COMPLAINT = any_of(r"""
    (?:说|讲|提醒|强调|交代|告诉)你?[过了]{1,2}你?(?:多少|好?几|很多|好多|无数|n|[两三四八百]+)[次遍回]了?
    [说讲](?:很多|好多|好几|多少)[次遍]了 再(?:说|讲|强调|提醒)你?一[次遍下]
    (?:不是|早就?|都|已经)(?:跟你|和你)?(?:说|讲|告诉你?)[过了] (?:跟|和)你们?(?:说|讲)过了?
    ^我?(?:之前|上次)?就?说过(?!的|了就) 最后(?:说|提醒)?一[次遍]$ 第[\d二三四五几][次遍](?:说|提醒|了)
    要我?(?:说|讲)(?:多少|几)[次遍] 不是(?:让|叫)你
""")
