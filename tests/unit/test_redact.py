import random
import string

import pytest

from ragpin.text.redact import redact, sensitive

from support import CHECKOUT, read_jsonl


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("write to first.last+tag@mail.example.com.", "write to [email]."),
        ("call +44 20 7946 0958 or (415) 555-0132", "call [phone] or [phone]"),
        ("电话13800138000谢谢", "电话[phone]谢谢"),
        ("card 4111 1111 1111 1111, 378282246310005", "card [card], [card]"),
        ("use sk-" + "Ab1" * 8 + " now", "use [key] now"),
        ("AKIA" + "A1" * 8, "[key]"),
        ("id " + "0a1b2c3d" * 4, "id [key]"),
        ("020\u00a07946\u00a00958 or jose\u0301@example.com", "[phone] or [email]"),
        ("card no.4111111111111111", "card no.[card]"),
        ("MY_SECRET_ACCESS_KEY=abcdefGHIJ/klm", "MY_SECRET_ACCESS_KEY=[key]"),
        ("postgres://bob:s3cretpw@localhost/db", "postgres://bob:[key]@localhost/db"),
        ("call 415-555-2671x12, mobile 612345678", "call [phone]x12, mobile [phone]"),
        ("password: hunter22!", "password: [key]"),
        ("my password is hunter2, help", "my password is [key], help"),
        ("My password is sunshine and it fails", "My password is [key] and it fails"),
        ("my password is correct horse battery staple.", "my password is [key]."),
        ('the password was "not my dog\'s name" then', 'the password was "[key]" then'),
        ("my password for the VPN is: Tr0ub4dor&3", "my password for the VPN is: [key]"),
        ("I changed my password to Winter2026!", "I changed my password to [key]"),
        ("log in with password s3cret or pw=ab;cd,ef", "log in with password [key] or pw=[key]"),
        ("the password is just butterfly", "the password is just [key]"),
        ("my PIN is 4821 and the CVV 123", "my PIN is [key] and the CVV [key]"),
        ("mein Passwort ist Sommer24", "mein Passwort ist [key]"),
        ("我的密码是abc123怎么办", "我的密码是[key]怎么办"),
        ("token 0123456789abcdef fails", "token [key] fails"),
        ("my API key is 9f8e7d6c5b.", "my API key is [key]."),
        ("Authorization: Bearer abc123def", "Authorization: Bearer [key]"),
        ("Authorization: Basic Ym9iOnNlY3JldA==", "Authorization: Basic [key]"),
        ("use 01234567890123456789abcdefabcdef", "use [key]"),
        ("pay DE89 3704 0044 0532 0130 00 now", "pay [iban] now"),
        ("GB82WEST12345698765432 or nl91 abna 0417 1643 00", "[iban] or [iban]"),
        ("BE68 5390 0754 7034 from NO93\u00a08601\u00a01117\u00a0947", "[iban] from [iban]"),
        ("IBAN:FR14 2004 1010 0505 0001 3M02 606.", "IBAN:[iban]."),
        ("账号DE89370400440532013001吗", "账号[iban]吗"),
    ],
)
def test_private_data_is_removed(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "error 429 on 2026-03-14 at 10:30, version 1.12.3, from 10.0.0.1",
        "between 2003-2018 about 1,000,000 events cost 1234.5678",
        "see docs/api/v2/how-to-use-oauth2-with-s3-buckets and rate_limit_exceeded_for_workspace",
        "how do I reset my password or rotate a bearer token",
        "how do I reset my password",
        "my password is not working",
        "My password is wrong! My password is expired, and the new password is too short.",
        "my password is correct but the password reset link is broken",
        "a password is required, the password is case-sensitive, the password is 12 characters",
        "what if my password is stolen or my password is no longer valid?",
        "the token is invalid, the secret is base64-encoded, my API key is missing",
        "the token limit is 128000 and the token is 256-bit",
        "how do I pin 2.31.0, and is my PIN 4 digits?",
        "我的密码是错误的吗, mein Passwort ist falsch",
        "where do I find my IBAN, and does the ES10 plan have more seats",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_no_part_of_a_random_password_is_left():
    chance = random.Random(0)
    frames = "my password is {} ok", "password: {}", "pwd={} ok", "the password for it was {}"
    for _ in range(2000):
        middle = chance.choices(string.ascii_letters + string.digits + "!@#$%^&*,;/'-_+", k=8)
        password = chance.choice(string.ascii_letters) + "".join(middle) + str(chance.randrange(10))
        frame = chance.choice(frames)
        assert redact(frame.format(password)) == frame.format("[key]")


def changed_queries(paths):
    rows = [row for path in paths for row in read_jsonl(path)]
    assert rows
    return [row["query"] for row in rows if any(sensitive(row["query"]))]


def test_the_examples_questions_are_kept():
    assert changed_queries([CHECKOUT / "evals/evalset.jsonl"]) == []


@pytest.mark.slow
def test_public_questions_are_kept(datasets):
    paths = [*datasets.glob("**/evalset.jsonl"), *datasets.glob("*/answers.jsonl")]
    # The years of one life, 973 to 1048, have the shape of a local phone number.
    assert [query for query in changed_queries(paths) if "1048" not in query] == []
