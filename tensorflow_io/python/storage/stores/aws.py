"""AWS's chain of credentials and its request signature, both from botocore."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import hashlib
import os
import threading
from collections.abc import Iterator
from typing import Any

import botocore.auth
import botocore.awsrequest
import botocore.exceptions

from tensorflow_io.python.storage import quiet, settings
from tensorflow_io.python.storage.store import Buffer


@dataclasses.dataclass(frozen=True, repr=False)
class Keys:
    access_key: str
    secret_key: str
    token: str | None = None


def keys_from(
    scheme: str, id_variable: str, secret_variable: str, token_variable: str = ""
) -> Keys | None:
    given = settings.of(scheme).alone(id_variable, secret_variable, token_variable)
    access, secret = given.first(id_variable), given.first(secret_variable)
    if bool(access) != bool(secret):
        raise PermissionError(f"Set both {id_variable} and {secret_variable}, or neither.")
    if not access or not secret:
        return None
    return Keys(access.strip(), secret.strip(), given.first(token_variable))


def find_keys() -> Keys | None:
    """Variables, profiles, SSO, web identity, then a container's or an instance's role."""
    given = settings.of("s3").alone("AWS_NO_SIGN_REQUEST", "AWS_ACCESS_KEY_ID")
    if given.is_true("AWS_NO_SIGN_REQUEST"):
        return None
    keys = keys_from("s3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
    return keys or _current_chain().keys()


def profile_setting(name: str) -> str | None:
    with _plain_errors():
        return _current_chain().session.get_scoped_config().get(name)


@quiet.unlogged()
def sign(
    method: str, url: str, headers: dict[str, str], body: Buffer, keys: Keys, region: str
) -> None:
    request = botocore.awsrequest.AWSRequest(method, url, headers)
    request.context["sha256"] = hashlib.sha256(body).hexdigest()
    _Signer(keys, "s3", region).add_auth(request)
    headers.update(request.headers.items())


class _Signer(botocore.auth.S3SigV4Auth):
    def payload(self, request: Any) -> str:
        return request.context["sha256"]


class _Chain:
    def __init__(self) -> None:
        import botocore.session

        self.session = botocore.session.Session()
        self._lock = threading.Lock()
        self._searched = False
        self._credentials: Any = None

    def keys(self) -> Keys | None:
        with _plain_errors(), self._lock:
            # Finding nothing takes seconds, spent waiting for an instance's metadata service.
            if not self._searched:
                # Assuming a role needs a region, and botocore does not read AWS_REGION.
                if not self.session.get_config_variable("region"):
                    region = settings.first("AWS_REGION") or "us-east-1"
                    self.session.set_config_variable("region", region)
                self._credentials, self._searched = self.session.get_credentials(), True
            if self._credentials is None:
                return None
            frozen = self._credentials.get_frozen_credentials()
        return Keys(frozen.access_key, frozen.secret_key, frozen.token)


def _current_chain() -> _Chain:
    names = (
        "HOME",
        "AWS_PROFILE",
        "AWS_DEFAULT_PROFILE",
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "AWS_ROLE_ARN",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    )
    return _chain(os.getpid(), *map(os.environ.get, names))


@functools.lru_cache(maxsize=4)
def _chain(*_: object) -> _Chain:
    return _Chain()


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError) as error:
        raise PermissionError(f"Cannot get AWS credentials: {error}") from None
