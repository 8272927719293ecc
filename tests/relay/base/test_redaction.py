import pytest

from relay.base.redaction import holds_credential, masked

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
        ("- **Password**: `", "correcthorse", "`"),
        ("**Wi-Fi password:** ", "Tr0ub4dor&3", ", on the fridge"),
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
        ("The door PIN is ", "4821", "."),
        ("AMAP_KEY=", "9f8e7d6c5b4a", " works"),
        ("SECRET_KEY_BASE=", RANDOM, ""),
        ("高德 key 是 ", RANDOM, "，别外传"),
        ("mysql -p", "S3cret99", ""),
        ("ran `mysqldump -u root -p'", "two words", "' shop`"),
        ("sshpass -p ", "opensesame", " ssh nas"),
        ("redis-cli -h db -a ", "opensesame", " ping"),
        ("docker login -u me -p ", "opensesame", ""),
        ("curl -u me:", "opensesame", " https://h.test"),
        ("deploy --password ", "opensesame", " --yes"),
        ("echo '", "opensesame", "' | sudo -S reboot"),
        ("CREATE USER app IDENTIFIED BY '", "opensesame", "';"),
        ("redis://:", "p@ss", "@db:6379"),
        ("https://", RANDOM, "@git.test/x"),
        ("密码是", "correcthorse", "，别外传"),
        ("数据库密码改成 ", "Abc@1234", " 了"),
        ("密碼為「", "芝麻开门", "」"),
        ("账号 admin 密码 ", "123456", ""),
        ("邮箱授权码（QQ）：", "abcdefghijklmnop", ""),
        ("| 服务 | API Key |\n|-|-|\n| 高德 | ", "9f8e7d6c", " |"),
        ("token=", "a1" * 400, " ends"),
        ("password: ", "hunter42", ""),
        ("DB password: (", "Qwer1234", ")"),
        ("the password (", "Qwer1234", ") works"),
        ("password: ", "Summer(2024", ")"),
        ("password:\xa0", "Qwer1234", ""),
        ("password:\n", "hunter42", " for the NAS"),
        ("pw: ", "Qwer1234", ""),
        ("dbpwd=", "Qwer1234", ""),
        ("DBPASS=", "Qwer1234", ""),
        ("session token: ", "my-secret-token-123", ""),
        ("密码如下：", "Asdf9012", ""),
        ("密码也是 ", "Qwer1234", ""),
        ("密码：【", "Asdf9012", "】"),
        ("密码：（", "Qwer1234", "）"),
        ("- 密码\n  - ", "Qwer1234", "\n- 下一条"),
        ("API keys: ", "9f8e7d6c5b4a3210", ""),
    ],
)
def test_a_credential_is_masked_and_the_words_around_it_stay(before, secret, after):
    hidden = f"{before}[redacted]{after}"
    assert masked(before + secret + after) == hidden
    assert holds_credential(before + secret + after)
    assert masked(before + secret + after, certain=True) == hidden
    assert masked(hidden) == hidden


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("NAS password: ", "swordfish", " for the admin"),
        ("The password is ", "correcthorse", "."),
        ("user: admin, pass: ", "opensesame", ""),
        ("token: ", "opensesame", ""),
        ("Cookie: ", "a=1; b=2", ""),
        ("https://h.test/send?access_token=", "opensesame", ""),
        ("| Host | Password |\n|-|-|\n| nas | ", "opensesame", " |"),
        ("| Item | Value |\n|-|-|\n| 密码 | ", "opensesame", " |"),
        ("NAS password: ", "correct horse battery staple", ""),
        ("Wifi password: ", "butterfly", " for guests"),
        ("password: ", "secret", ""),
        ("password: ", "!@#$%^&", ""),
        ("token: ", "48291365", ""),
        ("SESSION_KEY=", "opensesame", ""),
        ("key: ", "correct-horse-battery-staple", ""),
        ("pass: ", "Qwer1234", ""),
        ("The password is ", "xiaoming", ""),
        ("密码是 ", "xiaoming", ""),
        ("wifi密码是", "beijing", ""),
        ("密码：", "wangming", "已登录"),
        ("- 密码\n  - ", "xiaoming", ""),
        ("授权码：", "abcd efgh ijkl mnop", ""),
        ("| Host | Password for admin |\n|-|-|\n| nas | ", "芝麻开门", " |"),
    ],
)
def test_a_note_is_masked_where_a_credential_may_stand(before, secret, after):
    hidden = f"{before}[redacted]{after}"
    assert masked(before + secret + after) == hidden
    assert masked(hidden) == hidden


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("账号/密码：admin / Qwer1234", "账号/密码：# / #"),
        ("username/password: admin / Zxcv5678", "username/password: # / #"),
        ("用户名和密码：admin，Qwer1234，已登录", "用户名和密码：#，#，已登录"),
        ("Credentials: admin / Qwer1234", "Credentials: admin / #"),
        ("password changed from Old12345 to New67890", "password changed from # to #"),
        ("密码从 Old12345 改为 New67890", "密码从 # 改为 #"),
        ("Passwords: Qwer1234, Asdf5678 and Zxcv9012, all rotated", "Passwords: #, # and #, all rotated"),
        ("password: Qwer1234, db2_password: Zxcv5678, port=54321x", "password: #, db2_password: #, port=54321x"),
    ],
)
def test_every_value_after_one_label_is_masked(text, hidden):
    assert masked(text) == hidden.replace("#", "[redacted]")
    assert holds_credential(text)


RULES = [
    "私钥 id_rsa 不要提交",
    "令牌 refresh_token 过期要刷新",
    "密钥是ed25519格式",
    "报销凭证：invoice.pdf 要附上",
    "API key：DeepSeek 的优先",
    "Password: minimum 16 characters, no reuse",
    "Use the SSH key: id_ed25519_github",
    "Jira issue_key: PROJ-1234",
    "Secret: surprise party on Friday, don't tell Anna",
    "Use object_key=reports/2026.csv for uploads",
    "Set cookies: SameSite=Strict",
    "The wifi password is upstairs",
    "Never send the password to ChatGPT4",
    "Change the password 90-day cycle",
    "Run mysql in docker with -p3306:3306",
    "PIN 2026 roadmap in the channel",
    "max_token=200000",
    "Password: never share it",
    "Reset the password: worked on the second try",
    "The secret: consistency beats volume",
    "Telegram refused the token: Unauthorized",
    "密码是 1Password 里的那个",
]


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_not_refused_or_masked_on_weak_evidence(rule):
    assert not holds_credential(rule)
    assert masked(rule, certain=True) == rule


def test_rules_that_a_note_would_have_masked_are_imported_and_shown_whole(house):
    rules = ["令牌 refresh_token 过期要刷新", "Password: minimum 16 characters, no reuse", "Jira issue_key: PROJ-1234"]
    assert all(masked(rule) != rule for rule in rules)
    (file := house.root / "rules.md").write_text("# Rules\n\n" + "".join(f"- {rule}\n" for rule in rules))
    house.run("import", str(file), "--section", "Rules", "--yes")
    for shown in (house.say("/rules"), house.run("rules").stdout):
        assert [rule for rule in rules if rule not in shown] == []
    assert rules[1] in house.say("/recall minimum characters")
    assert (rule := "报销凭证：invoice.pdf 要附上") in house.say(f"/remember {rule}")
    assert rule in house.say("/brief today")


@pytest.mark.parametrize(
    "text",
    [
        "Never paste a password or an API key in chat",
        "The password is stored in 1Password",
        "api key: OPENAI_API_KEY_2",
        "Keep the token budget: 100000 a day",
        "Use sk-learn-style-estimators everywhere",
        "密码不要发到群里",
        "Pin commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "Open http://localhost:8080/@team",
        "the password is never to be shared",
        "Passwords: rotate monthly",
        "If the password is wrong, stop and ask me.",
        "The password is case-sensitive.",
        "Send the password to Kelly, not to the group",
        "Hash each password with bcrypt",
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


def test_a_name_in_openclaws_settings_is_not_a_credential_though_its_key_says_so(house):
    names = ["ollama-local", "lm-studio", "PLATFORM-2", "/Users/sam/.ssh/id_work"]
    secrets = ["quiet-marmot-gateway", "b7d41c09e2"]
    keys = ("OLLAMA_API_KEY", "LOCAL_API_KEY", "JIRA_PROJECT_KEY", "SSH_KEY", "GATEWAY_TOKEN", "AMAP_KEY")
    lines = (f"{key}={value}\n" for key, value in zip(keys, names + secrets, strict=True))
    (house.openclaw / ".env").write_text("".join(lines))
    assert house.say("/remember Use lm-studio for drafts").startswith("✓")
    assert [value for value in names + secrets if holds_credential(f"Use {value} here")] == secrets


def test_a_password_after_a_login_address_is_masked_and_a_second_address_is_not():
    assert masked("- **Login:** ops@example.com / Harbour2031!") == "- **Login:** ops@example.com / [redacted]"
    assert masked(both := "Login: ops@example.com / ops2@example.com") == both
