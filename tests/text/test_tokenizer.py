import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcnn.text.hashing import find_rows, hash_tokens
from textcnn.text.shape_rules import ShapeRules
from textcnn.text.tokenizer import Tokenizer, default_tokenizer

tokenizer = Tokenizer()
tricky = st.text(st.sampled_from("aZ09 -.@()+x好差ｶﾞé\u0323\u0302ß…\u200b👍\ud800\n"), max_size=30)
any_text = st.one_of(st.text(max_size=30), tricky)


def words(text):
    return [token.text for token in tokenizer.tokenize(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("物流太慢", "物 流 太 慢"),
        ("差", "差"),
        ("Error 404!", "error 404 !"),
        ("ＡＰＰ闪退👍", "app 闪 退 👍"),
        ("Straße CAFÉ", "strasse café"),
        ("ｶﾞｲﾄﾞ 안내", "ガ イ ド 안내"),
        ("ราคา", "ร า ค า"),
        ("don’t", "don ' t"),
        ("❤️", "❤"),
        ("2026-12-01 10:22", "2026 - 12 - 01 10 : 22"),
        ("192.168.100.200", "192 . 168 . 100 . 200"),
        ("3.14159265", "3 . 14159265"),
        ("116.397128 or 12345.67", "116 . 397128 or 12345 . 67"),
        ("2026.1231 or 1280*1024", "2026 . 1231 or 1280 * 1024"),
        ("138.100.138.20", "138 . 100 . 138 . 20"),
        ("50%40 3 @ 2.50", "50 % 40 3 @ 2 . 50"),
        ("0x00000001", "0x00000001"),
        ("+3.14159265 +0.1234567891", "+ 3 . 14159265 + 0 . 1234567891"),
        ("6.02214076e23 1.5e10", "6 . 02214076e23 1 . 5e10"),
        ("tel:+1.2025550123.", "tel : + <phone> ."),
        ("+44.2079460000 +33.1.23.45.67.89", "+ <phone> + <phone>"),
        ("2026/12/01 <i>", "2026 / 12 / 01 < i >"),
        ("2025-2026", "2025 - 2026"),
        ("@用户 a@b", "@ 用 户 a @ b"),
    ],
)
def test_splits(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    ("secret", "shape"),
    [
        ("13800000000", "<phone>"),
        ("１３８００００００００", "<phone>"),
        ("138 0000 0000", "<phone>"),
        ("138\u200b0000\u200b0000", "<phone>"),
        ("86-138-0000-0000", "<phone>"),
        ("010-12345678", "<phone>"),
        ("555) 010-0000", "<phone>"),
        ("555.010.0000", "<phone>"),
        ("123-45-6789", "<phone>"),
        ("1.3800001111E10", "<phone>"),
        ("1,3800001111e+10", "<phone>"),
        ("1.380000111E+010", "<phone>"),
        ("1.10105194912310E+17", "<id>"),
        ("11010119000101001X", "<id>"),
        ("110101 19000101 001X", "<id>"),
        ("110105-1949-12-31-002X", "<id>"),
        ("138/0000/0000", "<phone>"),
        ("138—0000—0000", "<phone>"),
        ("zhang＠mail_srv。com", "<email>"),
        ("6222 0000 0000 0000", "<id>"),
        ("First.Last+tag@mail.example.com", "<email>"),
        ("13800000000@example.com", "<email>"),
        ("josé＠example.com", "<email>"),
        *((f"a{sign}b.cn", "<email>") for sign in ("%40", "%2540", "&#64;", "&#x40;", r"\u0040")),
        ("li.lei%40example%2Ecom", "<email>"),
        ("li [at] example.com", "<email>"),
        ("li(at)example.com", "<email>"),
        ("010.87654321", "<phone>"),
        ("0755/87654321", "<phone>"),
        ("555.0199", "<phone>"),
        ("555%200199", "<phone>"),
        ("138.00138000", "<phone>"),
        ("138.0013 8000", "<phone>"),
        *((f"138{gap}0013{gap}8000", "<phone>") for gap in ("%20", "+", "&nbsp;", "、", "*")),
        ("110105.19491231.002X", "<id>"),
        *((f"138{gap}0013{gap}8000", "<phone>") for gap in ("•", "&ndash;", "&#8209;", r"\-")),
        *((f"13{mark}800{mark}138{mark}000", "<phone>") for mark in ",.'"),
        ("2,025,550,123", "<phone>"),
        ("110,105,194,912,310,000", "<id>"),
        ("090ー4321ー5678", "<phone>"),
        ("一三七 六六五五 四四三三", "<phone>"),
        ("壹叁捌零零壹叁捌零零零", "<phone>"),
    ],
)
def test_personal_data_becomes_a_shape(secret, shape):
    assert words(f"找{secret}吧") == ["找", shape, "吧"]
    assert tokenizer.mask(f"找 {secret}。") == f"找 {shape}。"
    assert words(tokenizer.mask(f"找{secret}吧")) == ["找", shape, "吧"]


@pytest.mark.parametrize("plus", ["+", "%2B", "&#43;"])
@pytest.mark.parametrize("number", ["1.2025550123", "49 (0)30/123456", "33.1.23.45.67.89"])
def test_after_a_plus_any_gaps_make_a_number(plus, number):
    assert tokenizer.mask(f"tel={plus}{number}&x") == f"tel={plus}<phone>&x"


@given(
    st.from_regex(r"1[3-9][0-9]{9}", fullmatch=True),
    st.text(st.characters(categories=["P", "Zs"], max_codepoint=0x2023, exclude_characters="%"),
            min_size=1, max_size=2),
)  # fmt: skip
def test_a_mobile_number_is_found_whatever_marks_part_its_groups(number, gap):
    assert tokenizer.mask(gap.join([number[:3], number[3:7], number[7:]])) == "<phone>"


@pytest.mark.parametrize(
    "text",
    [
        "139.196.100.25", "192.168.100.200", "200,301,404,500", "13.123456789", "$1,250,000",
        "134, 142, 15, 158", "+12.5, 13.75, 14.25", "08:15:30.1234", "一、二、三、四",
        "+40.712776 -74.005974", "600×800×1200mm", "一九九八、一九九九、二零零零",
    ],
)  # fmt: skip
def test_other_groups_of_digits_are_left_alone(text):
    assert tokenizer.mask(text) == text


@pytest.mark.parametrize("gap", [" ", " / ", ";", "、", "\n"])
@pytest.mark.parametrize("second", ["1.3900139000E10", "825-1313", "139•0013•9000"])
@pytest.mark.parametrize("first", ["+86 13800138000", "+1.2025550123"])
def test_a_number_does_not_take_the_start_of_the_next(first, gap, second):
    assert not any(map(str.isdigit, tokenizer.mask(f"{first}{gap}{second}")))


def test_a_number_is_found_inside_a_word_and_after_a_list_number_or_a_date():
    assert words("tel13800000000") == ["tel", "<phone>"]
    assert tokenizer.mask("+1.555.010.0199") == "+<phone>"
    assert words("1.13800000000") == ["1", ".", "<phone>"]
    assert tokenizer.mask("2026-12-01 13800000000 13900000000") == "2026-12-01 <phone> <phone>"


@given(any_text)
def test_tokens_are_those_of_the_nfkc_form(text):
    assert words(text) == words(unicodedata.normalize("NFKC", text))


@given(any_text)
def test_outer_repeated_and_zero_width_spaces_change_nothing(text):
    assert words(" \t" + "\u200b".join(text).replace(" ", " \u3000 ") + "\n") == words(text)


@given(st.text(st.sampled_from("物流太慢，了"), max_size=20))
def test_spaces_between_han_characters_change_nothing(text):
    assert words(" ".join(text)) == words(text)


@given(any_text)
def test_offsets_are_ordered_and_inside_the_text(text):
    tokens = tokenizer.tokenize(text)
    assert all(0 <= token.start < token.end <= len(text) for token in tokens)
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)


def test_offsets_point_into_the_original():
    text = "  👍ＡＰＰ…好"
    assert [text[t.start : t.end] for t in tokenizer.tokenize(text)] == [
        "👍",
        "ＡＰＰ",
        *"………",
        "好",
    ]


@given(st.lists(any_text, max_size=5))
def test_a_batch_has_the_hashes_of_its_texts_spellings(texts):
    expected = hash_tokens([word for text in texts for word in words(text)]).tolist()
    assert tokenizer.scan(texts).hashes.tolist() == expected


def test_either_chinese_script_gives_the_same_tokens():
    fold = default_tokenizer()
    traditional = fold.scan(["這裡發貨很慢，等著退款"])
    simplified = fold.scan(["这里发货很慢，等着退款"])
    assert traditional.hashes.tolist() == simplified.hashes.tolist()
    assert not fold.script_table.keys() & set(fold.script_table.values())


@given(st.sets(st.integers(0, 300), max_size=60))
def test_the_hash_table_finds_its_keys_and_no_others(keys):
    stored = [key * 64 for key in keys]  # Most of these collide.
    asked = np.arange(301, dtype=np.uint32) * 64
    rows = find_rows(np.array(stored, np.uint32), asked)
    assert rows.tolist() == [stored.index(key) if key in stored else -1 for key in asked]


@given(st.integers(0, 900), st.sampled_from(["13800138000", "zhang.san%40example.com"]))
def test_masking_only_the_start_never_leaves_part_of_a_secret(padding, secret):
    masked = tokenizer.mask(f"{'9' * padding} 好 {secret} {'好' * 900}", 100)
    assert not {"138", "zha"} & {masked[at : at + 3] for at in range(len(masked))}
    assert len(masked) <= 100


LOG_LINES = [
    "05-02 09:41:07.215  2210  2388 D Battery: level changed",
    "03-17 16:13:38.011 17020 12395 W Network: link lost",
    "2026-05-02 09:41:07,215 2210 2388 INFO started",
    "09:41:07.215  2210  2388 E Zygote  : failed",
    "[09:41:07.215123] 2210 requests",
    "9:41:07.215 - 4040 ms",
]


@pytest.mark.parametrize("line", LOG_LINES)
def test_a_log_lines_time_and_process_numbers_are_no_phone_number(line):
    assert Tokenizer().mask(line) == line
    assert Tokenizer().mask(f"{line} 138 0000 1111") == f"{line} <phone>"


@pytest.mark.parametrize("time", ["09:41:07.215 ", "09:41:07 ", "09:41:07,", "09:41:07,215 "])
@pytest.mark.parametrize("number", ["138 0000 1111", "13800001111", "6123 4567"])
@pytest.mark.parametrize("words", ["D", "I called you: twice", "information", "V 信: 同号"])
def test_a_phone_number_after_a_time_is_masked_whole(time, number, words):
    masked = Tokenizer().mask(f"{time}{number} {words}")
    assert masked.startswith("09:41:07")
    assert masked.endswith(f"<phone> {words}")
    assert number[:3] not in masked


def test_the_rules_of_a_released_model_still_mask_as_they_did():
    assert Tokenizer(rules=ShapeRules(3)).mask(LOG_LINES[0]).startswith("05-02 09:41:07.<phone> D")
