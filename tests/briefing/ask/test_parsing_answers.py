import pytest

from briefing.ask.parsing import ItemAnswer, answers_in


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *((typed, {1: "Friday"}) for typed in ("N1 Friday", "n1: Friday", "N1 - Friday", "#N1, Friday", "N1Friday")),
        *((typed, {1: "周五"}) for typed in ("N1周五", "Ｎ１：周五", "关于N1，周五", " N 1\n周五")),
        ("N1 -5% at most", {1: "-5% at most"}),
        ("N1 用２０２６版，（别改名）", {1: "用２０２６版，（别改名）"}),
        ("N1 Friday, N2 yes", {1: "Friday", 2: "yes"}),
        ("N1 Friday, and N2 yes", {1: "Friday", 2: "yes"}),
        ("N1周五，N2不用管了", {1: "周五", 2: "不用管了"}),
        ("N 1 Friday, N 2 yes", {1: "Friday", 2: "yes"}),
        ("N1 yes, N2 N95 masks", {1: "yes", 2: "N95 masks"}),
        *(
            (f"N1 {words}", {1: words})
            for words in (
                "hold till N2 is done",
                "go ahead because N2 is done",
                "如果N2解决了",
                "wait for N2, N3 are done",
                "same as N2: Friday",
                "Friday N2 yes",
                "Friday, n 2 people are coming",
                "N95 masks, 200 boxes",
            )
        ),
        ("N1: book the big room on Friday\nN2: pay it", {1: "book the big room on Friday", 2: "pay it"}),
        ("N1、N2 都同意", {1: "都同意", 2: "都同意"}),
        ("N1 and N2: go ahead", {1: "go ahead", 2: "go ahead"}),
        ("N1 Friday; N1 at ten", {1: "Friday\nat ten"}),
        ("N1 wait until N2 is done", {1: "wait until N2 is done"}),
        ("N1 等N2处理了", {1: "等N2处理了"}),
        ("N1 same as N2", {1: "same as N2"}),
        ("N1 yes, N95 masks too", {1: "yes, N95 masks too"}),
        ("N1", {1: ""}),
        *((typed, {}) for typed in ("n8n is down", "N1.5 bolts", "N1's date", "what is N1?", "No1 fan", "")),
    ],
)
def test_answers_are_read_as_typed(typed, expected):
    assert {one.number: one.words for one in answers_in(typed, lambda number: number < 5)} == expected


def test_only_words_that_can_mean_nothing_else_dismiss():
    dismissals = (
        "不用管了",
        "这个不用管它了",
        "不用再提醒了",
        "算了吧",
        "已经处理了",
        "Ignore it.",
        "never mind",
        "is fixed",
        "那就不用管了吧",
        "这个处理好了，谢谢",
        "搞定了",
    )
    decisions = (
        "no",
        "no need",
        "skip it",
        "it's fine",
        "don't reply",
        "get it done",
        "done?",
        "不好",
        "不知道",
        "别催他",
    )
    orders = ("请处理了", "就处理了吧", "处理了吧", "请解决了", "都处理了", "那处理了", "搞定了吧")
    mixed = ("don't ignore it", "ignore the old quote", "算了，改周五", "不用管价格，先发货", "fixed, go on")
    assert [one for one in (*dismissals, *decisions, *orders, *mixed) if ItemAnswer(1, one).dismisses] == list(
        dismissals
    )
