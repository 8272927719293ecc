import pytest

from relay.secrets import holds_credential, masked

RANDOM = "Zx9Qw3Er7Ty1Ui5Op2As6Df0Gh4Jk8LmNbVc"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("用这个", f"sk-proj-{RANDOM}", "调用"),
        ("push with ", f"ghp_{RANDOM}", ""),
        ("/bot", f"123456789:{RANDOM}", "/getMe"),
        ("", "AKIA" + RANDOM.upper()[:16], ""),
        ("", f"M{RANDOM[:24]}.Gh4Jk8.{RANDOM}", ""),
        ("app_secret: ", RANDOM, ""),
        ("Authorization: Bearer ", RANDOM, ""),
        ("the password is ", "hunter42", ""),
        ("sudo password (", "Madeup1234!", " works)"),
        ("密码：", "88888888", "，别告诉别人"),
        ("postgresql://app:", "s3cret", "@db/x"),
        ("/open-apis/bot/v2/hook/", RANDOM, ""),
        ("", "-----BEGIN RSA PRIVATE KEY-----\nabc", ""),
    ],
)
def test_a_credential_is_masked_and_the_words_around_it_stay(before, secret, after):
    assert masked(before + secret + after) == f"{before}[redacted]{after}"


@pytest.mark.parametrize(
    "text",
    [
        "Never paste a password or an API key in chat",
        "The password is stored in 1Password",
        "api key: OPENAI_API_KEY_2",
        "Keep the token budget: 100000 a day",
        "max_token=200000",
        "Use sk-learn-style-estimators everywhere",
        "密码不要发到群里",
        "Pin commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "Open http://localhost:8080/@team",
    ],
)
def test_talk_about_credentials_is_not_one(text):
    assert not holds_credential(text)
