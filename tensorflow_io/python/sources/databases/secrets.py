"""Keeps the passwords in connection strings out of names and errors."""

from __future__ import annotations

import re
import urllib.parse

_URL = re.compile(r"(?P<scheme>[\w+]+://)(?:(?P<login>.*)@)?(?P<rest>[^@]*)", re.DOTALL)
_SETTING = re.compile(r"(\w+)\s*=\s*('(?:\\.|[^'\\])*'|(?:\\.|\S)*)")
_SECRET_NAME = re.compile(r"password|secret|token|properties|_?key$", re.IGNORECASE)


def public(address: str) -> str:
    """A URL or a libpq string, with only its hosts, ports and database."""
    if not _URL.fullmatch(address):
        pairs = _SETTING.findall(address)
        return " ".join(f"{k}={v}" for k, v in pairs if k in ("host", "port", "dbname", "service"))
    # Cut at the options first if an @ may be among them, rather than in a password before them.
    head = re.split(r"[?&]\w+=", address, maxsplit=1)[0]
    url = _URL.fullmatch(head)
    assert url
    hosts = url["rest"].partition("/")[0].split(",")
    if not all(re.fullmatch(r"(\[.*\]|[^:]*)(:\d*)?", host) for host in hosts):
        return f"{url['scheme']}..."
    return url["scheme"] + url["rest"].partition("?")[0]


def passwords(address: str) -> list[str]:
    if address.startswith("sqlite:"):
        return []
    url = _URL.fullmatch(address)
    if url:
        found = [(url["login"] or "").partition(":")[2]]
        pairs = re.findall(r"[?&](\w+)=([^&]*)", address)
        if public(address).endswith("..."):
            found.append(url["rest"].partition(":")[2])
    else:
        # What is no setting may be the rest of a password with a space in it.
        found, pairs = _SETTING.sub("", address).split(), _SETTING.findall(address)
    found += [value.strip("'") for name, value in pairs if _SECRET_NAME.search(name)]
    return [each for each in found if each]


def scrub(text: str, address: str) -> str:
    """A client's message, which may quote any piece of an address that it could not parse."""
    text = text.replace(address, public(address)) if address else text
    pieces = set()
    for secret in passwords(address):
        pieces |= {secret, urllib.parse.unquote(secret), *re.split(r"[@/:?#,]", secret)}
    # All are found before any is replaced, since a piece of a password can be a star.
    patterns = (rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])" for piece in pieces - {""})
    spans = sorted(found.span() for pattern in patterns for found in re.finditer(pattern, text))
    kept: list[str] = []
    done = 0
    for start, end in spans:
        if start > done or not kept:
            kept.append(text[done:start])
        done = max(done, end)
    return "***".join([*kept, text[done:]])
