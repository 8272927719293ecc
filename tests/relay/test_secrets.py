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
        ("password: ", "correcthorse", ""),
        ("NAS password: ", "swordfish", " for the admin"),
        ("- **Password**: `", "correcthorse", "`"),
        ("**Wi-Fi password:** ", "Tr0ub4dor&3", ", on the fridge"),
        ("The password is ", "correcthorse", "."),
        ("The password for the NAS is ", "hunter42", " now"),
        ("Changed the password to ", "N3wpass!", " today"),
        ("Logged in with password ", "hunter42", " and left"),
        ('passphrase = "', "correct horse battery staple", '"'),
        ("App password: ", "abcd efgh ijkl mnop", ""),
        ("Password (staging): ", "$ecret99", ""),
        ("- Password:\n  - ", "hunter42", "\n- Next"),
        ('{"user":"me","password":"', "opensesame", '","port":1}'),
        ('"{\\"password\\": \\"', "opensesame", '\\"}"'),
        ("<password>", "opensesame", "</password>"),
        ("PGPASSWORD=", "opensesame", " psql"),
        ("DB_PASS=", "opensesame", ""),
        ("user: admin, pass: ", "opensesame", ""),
        ("The door PIN is ", "4821", "."),
        ("AMAP_KEY=", "9f8e7d6c5b4a", " works"),
        ("SECRET_KEY_BASE=", RANDOM, ""),
        ("高德 key 是 ", RANDOM, "，别外传"),
        ("token: ", "opensesame", ""),
        ("mysql -p", "S3cret99", ""),
        ("ran `mysqldump -u root -p'", "two words", "' shop`"),
        ("sshpass -p ", "opensesame", " ssh nas"),
        ("redis-cli -h db -a ", "opensesame", " ping"),
        ("docker login -u me -p ", "opensesame", ""),
        ("curl -u me:", "opensesame", " https://h.test"),
        ("deploy --password ", "opensesame", " --yes"),
        ("echo '", "opensesame", "' | sudo -S reboot"),
        ("CREATE USER app IDENTIFIED BY '", "opensesame", "';"),
        ("Cookie: ", "a=1; b=2", ""),
        ("redis://:", "p@ss", "@db:6379"),
        ("https://", RANDOM, "@git.test/x"),
        ("https://h.test/send?access_token=", "opensesame", ""),
        ("密码是", "correcthorse", "，别外传"),
        ("数据库密码改成 ", "Abc@1234", " 了"),
        ("密碼為「", "芝麻开门", "」"),
        ("账号 admin 密码 ", "123456", ""),
        ("邮箱授权码（QQ）：", "abcdefghijklmnop", ""),
        ("| Host | Password |\n|-|-|\n| nas | ", "opensesame", " |"),
        ("| 服务 | API Key |\n|-|-|\n| 高德 | ", "9f8e7d6c", " |"),
        ("| Item | Value |\n|-|-|\n| 密码 | ", "opensesame", " |"),
        ("token=", "a1" * 400, " ends"),
    ],
)
def test_a_credential_is_masked_and_the_words_around_it_stay(before, secret, after):
    hidden = f"{before}[redacted]{after}"
    assert masked(before + secret + after) == hidden
    assert holds_credential(before + secret + after)
    assert masked(hidden) == hidden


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
        "the password is never to be shared",
        "Password: never share it",
        "Passwords: rotate monthly",
        "Reset the password: worked on the second try",
        "If the password is wrong, stop and ask me.",
        "The password is case-sensitive.",
        "Send the password to Kelly, not to the group",
        "Hash each password with bcrypt",
        "The secret: consistency beats volume",
        "Telegram refused the token: Unauthorized",
        "Token: 128k",
        "password: $DB_PASSWORD",
        "api_key = os.environ['AMAP_KEY']",
        "token: <your token>",
        "Credentials: ~/.config/gcloud/adc",
        "Session Key: agent:main:telegram:12345678",
        "Use mysql -p and let it prompt",
        "postgresql://app:${PASSWORD}@db/x",
        "adduser --disabled-password --gecos x",
        "| `MODEL_API_KEY` | Exposed |",
        "First pass: drafted the outline",
        "密码是敏感信息，不要外传",
        "密码用 bcrypt 加密，密钥放在 .env 里",
        "密码是 1Password 里的那个",
        "| Key | Token usage |\n|-|-|\n| timeout | 120000 |",
    ],
)
def test_talk_about_credentials_is_not_one(text):
    assert not holds_credential(text)
    assert masked(text) == text


def test_a_label_within_a_value_is_a_label_too():
    assert "hunter42" not in masked('Keyring password: `RING_PASSWORD="hunter42"`')


def test_a_bare_code_goes_only_when_asked():
    assert masked(f"Pin {'3f' * 20}", bare_codes=True) == "Pin [redacted]"


def test_a_credential_in_openclaws_settings_is_known_without_a_label_and_its_other_values_are_not(house):
    (house.openclaw / ".env").write_text(
        "NAS_PASSWORD=lantern-otter-9\nMODEL=made-up-model-20260101\nPG_PASS=postgres\n"
    )
    assert "credential" in house.say("/remember log in with lantern-otter-9")
    assert house.say("/remember use made-up-model-20260101 for postgres").startswith("✓")
    (house.openclaw / ".env").write_text("NAS_PASSWORD=lantern-heron-10\n")
    house.settle()
    assert masked("Now lantern-heron-10") == "Now [redacted]"
