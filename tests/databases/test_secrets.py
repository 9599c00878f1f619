import pytest

from tensorflow_io.python.sources.databases.secrets import scrub


@pytest.mark.parametrize(
    ("address", "text", "want"),
    [
        ("postgresql://u:a@b/c@h/d", "no host b/c, user a, cab", "no host ***/***, user ***, cab"),
        ("postgresql://u:x%20y@h/d", "x y is wrong", "*** is wrong"),
        ("host=h password=a-b token=b-c", "at a-b-c.", "at ***."),
        ("host=h password=*" + " *" * 40, "bad * here **", "bad *** here ***"),
        ("host=h password=p", "host=h password=p is down", "host=h is down"),
    ],
    ids=["pieces", "quoted", "overlapping", "stars", "whole address"],
)
def test_each_piece_of_a_password_is_hidden_once(address, text, want):
    assert scrub(text, address) == want
