"""`s3://bucket/key`, on AWS or any server that speaks S3."""

from __future__ import annotations

import dataclasses
import os
import re
import sys
import urllib.parse
from collections.abc import Callable
from typing import Any

from tensorflow_io.python.storage import settings, transport, urls
from tensorflow_io.python.storage.store import Buffer, Info, Options, Store
from tensorflow_io.python.storage.stores import aws, rest
from tensorflow_io.python.storage.stores.s3_protocol import XmlStore

_MIN_PART_BYTES = 5 << 20
_MAX_COPY_BYTES = 5 << 30
_REGION = r"[a-z0-9-]{1,40}"
# (endpoint, bucket) -> the region that the server said the bucket is in.
_regions: dict[tuple[str | None, str], str] = {}


def locate(url: str, options: Options) -> tuple[Store, str]:
    root, bucket, key = rest.split_bucket(url)
    rest.check_name(bucket, "bucket", url, "s3://bucket/key")
    given = settings.of("s3")
    endpoint = given.first(
        "S3_ENDPOINT", "S3_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"
    )
    region = options.region or given.first("AWS_REGION", "AWS_DEFAULT_REGION", "S3_REGION")
    if not endpoint:
        endpoint = aws.profile_setting("endpoint_url")
        region = region or aws.profile_setting("region")
    store = S3Store(root, bucket, endpoint, region or "us-east-1", aws.find_keys, options)
    # Certificates cover one level of subdomain, so a name with dots goes in the path.
    store.virtual_host = not endpoint and bool(re.fullmatch(r"[a-z0-9-]+", bucket))
    return store, key


class S3Store(XmlStore):
    advice = (
        "Check the keys (AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE) and the "
        "bucket's policy. For a public bucket, set AWS_NO_SIGN_REQUEST=1."
    )
    virtual_host = False
    copies = True

    def __init__(
        self,
        root: str,
        bucket: str,
        endpoint: str | None,
        region: str,
        keys: Callable[[], aws.Keys | None],
        options: Options,
    ) -> None:
        if not re.fullmatch(_REGION, region):
            raise ValueError(f"{urls.redact(root)}: {region!r} is no region, such as 'us-east-1'.")
        self.root, self.bucket, self._keys, self._region = root, bucket, keys, region
        self.endpoint = rest.endpoint_url(endpoint) if endpoint else None
        scheme = urls.split_scheme(root)[0]
        given, self.network = settings.of(scheme), _network(scheme, options)
        part = given.number("S3_MULTI_PART_UPLOAD_CHUNK_SIZE", self.part_bytes)
        self.part_bytes = max(int(part), _MIN_PART_BYTES)
        chunk = given.number("S3_MULTI_PART_DOWNLOAD_CHUNK_SIZE", 0)
        self.chunk_bytes = int(chunk) or self.chunk_bytes
        self.concurrency = int(given.number("S3_EXECUTOR_POOL_SIZE", 0)) or self.concurrency
        self.parallel_reads = not given.is_true("S3_DISABLE_MULTI_PART_DOWNLOAD")

    @property
    def region(self) -> str:
        return _regions.get((self.endpoint, self.bucket), self._region)

    def base_url(self) -> str:
        suffix = ".cn" if self.region.startswith("cn-") else ""
        endpoint = self.endpoint or f"https://s3.{self.region}.amazonaws.com{suffix}"
        if self.virtual_host:
            return endpoint.replace("://", f"://{self.bucket}.", 1)
        return f"{endpoint}/{self.bucket}"

    def identity(self) -> str:
        return f"{urls.redact(self.endpoint or 's3:/')}/{self.bucket}"

    def authorize(self, method: str, url: str, headers: dict[str, str], body: Buffer) -> str:
        if keys := self._keys():
            aws.sign(method, url, headers, body, keys, self.region)
        if _logs_requests():
            print(f"tensorflow_io: {method} {urls.redact(url)}", file=sys.stderr)
        return url

    def native(self) -> tuple[str, dict[str, Any]] | None:
        if _logs_requests():
            return None
        # With this style obstore adds only the key to the endpoint, wherever the bucket is in it.
        config: dict[str, Any] = {
            "bucket": self.bucket,
            "endpoint": self.base_url(),
            "virtual_hosted_style_request": True,
            "region": self.region,
        }
        keys = self._keys()
        if keys is None:
            return "S3Store", {**config, "skip_signature": True}
        config.update(access_key_id=keys.access_key, secret_access_key=keys.secret_key)
        return "S3Store", {**config, "session_token": keys.token} if keys.token else config

    def relocate(self, response: transport.Response, body: bytes) -> bool:
        stated = re.search(r"<Region>(.*?)</Region>", body.decode(errors="replace"))
        region = response.headers.get("x-amz-bucket-region") or (stated[1] if stated else "")
        if not re.fullmatch(_REGION, region) or response.status not in (301, 307, 400, 403):
            return False
        # Another thread may have learned the region since this request was signed.
        learned = (self.endpoint, self.bucket) in _regions
        if region == self._region and not learned:
            return False
        _regions[self.endpoint, self.bucket] = region
        return True

    def copy_from(self, source: Store, info: Info, key: str) -> bool:
        if not (self.copies and isinstance(source, S3Store)) or info.size > _MAX_COPY_BYTES:
            return False
        if source.endpoint != self.endpoint or source._keys() != self._keys():
            return False

        def consume(response: transport.Response) -> None:
            if response.status == 412:
                raise source.changed(info.key)
            if response.status == 404:
                source.head(info.key)  # Names the source, if that is what is missing.
                raise response.error()
            self.xml(response, "CopyObjectResult")

        headers = {"x-amz-copy-source": urllib.parse.quote(f"/{source.bucket}/{info.key}")}
        if info.version:
            headers["x-amz-copy-source-if-match"] = f'"{info.version}"'
        self.call("PUT", key, consume, headers=headers, body=b"", accept=(404, 412))
        return True


def _logs_requests() -> bool:
    return os.environ.get("AWS_LOG_LEVEL", "").lower() in ("debug", "trace")


def _network(scheme: str, options: Options) -> transport.Network:
    given = settings.of(scheme)
    stall_ms = options.request_timeout_ms or given.number("S3_REQUEST_TIMEOUT_MSEC", 0)
    usual = transport.Network.from_environment(scheme, stall_ms)
    connect_seconds = given.number("S3_CONNECT_TIMEOUT_MSEC", 0) / 1000
    return dataclasses.replace(
        usual,
        connect_seconds=connect_seconds or usual.connect_seconds,
        ca_file=given.first("S3_CA_FILE", "AWS_CA_BUNDLE") or usual.ca_file,
        ca_folder=given.first("S3_CA_PATH"),
        verify=given.get("S3_VERIFY_SSL") != "0",
    )
