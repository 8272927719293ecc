import pytest

from relay.base.privacy import Audience


@pytest.mark.parametrize(
    "number",
    [
        "13800138000",
        "138-0013-8000",
        "+86 138 0013 8000",
        "+1 (415) 555-0123",
        "(415) 555-0123",
        "0755-12345678",
        "0912-345-678",
    ],
)
def test_a_group_sees_no_phone_number(number):
    assert Audience.SHARED.redacted(f"电话{number}，明天打") == "电话[phone]，明天打"
    assert number in Audience.OWNER.redacted(number)


@pytest.mark.parametrize(
    "text",
    [
        "2026-04-07 09:30",
        "04-07-2026 10:00",
        "v1.20.3",
        "192.168.100.200",
        "1,380,013,800",
        "id 1798216133055",
        "+3 runs",
        "pkg@1.2.3",
    ],
)
def test_other_figures_stay(text):
    assert Audience.SHARED.redacted(text) == text
