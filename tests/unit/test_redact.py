import pytest

from ragpin.text.redact import redact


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
    ],
)
def test_private_data_is_removed(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "error 429 on 2026-03-14 at 10:30, version 1.12.3, from 10.0.0.1",
        "between 2003-2018 about 1,000,000 events cost 1234.5678",
        "see docs/api/v2/how-to-use-oauth2-with-s3-buckets and rate_limit_exceeded_for_workspace",
        "how do I reset my password or rotate a bearer token",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text
