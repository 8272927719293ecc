from relay.nlp.script import has_chinese, simplified


def test_traditional_characters_and_everyday_variants_are_simplified():
    assert simplified("請回覆妳的帳號，腫瘤 OK？") == "请回复你的账号，肿瘤 OK？"
    assert simplified("怎么回复") == "怎么回复"


def test_every_character_keeps_its_place_and_its_script():
    text = "".join(map(chr, range(0x10000)))
    assert list(map(has_chinese, simplified(text))) == list(map(has_chinese, text))
