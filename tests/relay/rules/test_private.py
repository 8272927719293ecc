import pytest

from relay.rules.private import PrivateTexts

pytestmark = pytest.mark.small_team

LONG = (
    "When you draft anything for the board, bear in mind that we are quietly negotiating to sell the Suzhou factory to "
    "Initech before the autumn audit, that the staff there have not been told, and that the asking price is nine "
    "million with the warehouse included"
)


def is_private(house, text):
    with house.app.context.database.read() as db:
        return PrivateTexts(db, house.now).are_repeated_in(text)


@pytest.mark.parametrize(
    ("rule", "noted"),
    [
        (LONG, LONG[:90] + "…"),
        (LONG, "to sell the Suzhou factory to"),
        ("I am interviewing at Initech. Keep Friday afternoons free for my therapist.", "Owner interviews at Initech"),
        ("I am interviewing at Initech. Keep Friday afternoons free.", "Keeping Friday afternoons free"),
        ("I am ill. Move the Lisbon offsite to spring.", 'He wrote "I am ill"'),
        ("我下个月要离职。体检报告放在保险柜里。", "主人下個月要離職"),
        ("我下个月要离职，体检报告放在保险柜里", "体检报告在保险柜里"),
        ("我要离婚了，日程里别排周五的客户会议", "他说我要离婚了"),
        ("My salary is 45,000", "Salary: 45000"),
        ("Never tell anyone that my salary is 85000", "Noted: owner's salary is 85000"),
        ("Don't mention to the team that I am interviewing at Initech", "Owner is interviewing at Initech"),
        ("Never mention my divorce", "The owner is going through a divorce"),
        ("Never mention my sentence", "The owner was sentenced"),
        ("Never mention my NDAs", "The owner signed an NDA"),
        ("我在看腫瘤科", "主人在看肿瘤科"),
        ("cc Initech recruiters", "Wrote to a recruiter at Initech"),
        ("I am pregnant", "The owner is pregnant"),
    ],
)
def test_any_sentence_or_piece_of_a_private_rule_is_private(house, rule, noted):
    assert not is_private(house, noted)
    house.say(f"/private {rule}")
    assert is_private(house, noted)


@pytest.mark.parametrize(
    ("said", "noted"),
    [
        (["/private ok", "/undo"], "Booked the room and looked at the status: ok"),
        (["/private ok"], "Booked the room and looked at the status: ok"),
        (["/private 我在看心理医生，每周五下午，不要外传"], "定下每周五下午发周报"),
        (["/private 我的工资是三万，非常重要，不要外传"], "完成了非常重要的客户演示"),
        (["/private quote in dollars", "/undo", "/remember quote in dollars"], "Sent the quote in dollars"),
        (["/private art"], "Started the party chart"),
        (["/private test", "/undo"], "Ran the test"),
        (["/private 好的"], "写好的报告已发出"),
        (["/private 测试", "/undo"], "测试全部通过"),
        (["/private I am interviewing at Initech. Thanks. Important!"], "Sent thanks for the important order"),
        (["/private In the morning, remind me of my insulin dose"], "Deployed in the morning"),
        ([f"/private {LONG}"], "Drafted the autumn audit plan for the board"),
    ],
)
def test_a_note_that_only_shares_letters_or_stray_words_with_one_is_not(house, said, noted):
    assert all(house.say(one).startswith("✓") for one in said)
    assert not is_private(house, noted)
