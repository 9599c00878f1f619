"""Alibaba's `oss://bucket?id=ID&key=KEY&host=HOST/path`, through its S3 interface."""

from __future__ import annotations

import re

from tensorflow_io.python.storage import settings, urls
from tensorflow_io.python.storage.store import Options, Store
from tensorflow_io.python.storage.stores import aws, rest
from tensorflow_io.python.storage.stores.s3 import S3Store

_FORM = (
    "oss://bucket?id=ID&key=KEY&host=HOST/path, or oss://bucket/path with OSS_ENDPOINT, "
    "OSS_ACCESS_KEY_ID and OSS_ACCESS_KEY_SECRET set"
)


def locate(url: str, options: Options) -> tuple[Store, str]:
    root, bucket, key = rest.split_bucket(url)
    if match := urls.OSS_FIELDS.match(urls.split_scheme(url)[1]):
        bucket = match["bucket"]
        fields = dict(field.partition("=")[::2] for field in re.split("[&\x02]", match["fields"]))
        host = fields.get("host") if fields.get("id") and fields.get("key") else None
        keys: aws.Keys | None = aws.Keys(fields.get("id", ""), fields.get("key", ""))
    else:
        host = settings.of("oss").first("OSS_ENDPOINT")
        keys = aws.keys_from(
            "oss", "OSS_ACCESS_KEY_ID", "OSS_ACCESS_KEY_SECRET", "OSS_SESSION_TOKEN"
        )
    rest.check_name(bucket, "bucket", url, _FORM)
    if not host:
        raise ValueError(
            f"{urls.redact(url)}: the id, the key or the host is missing. Write {_FORM}."
        )
    named = re.search(r"oss-([a-z0-9-]+?)(-internal)?\.aliyuncs\.com", host)
    region = options.region or (named[1] if named else "us-east-1")
    store = S3Store(root, bucket, host, region, lambda: keys, options)
    # OSS refuses a bucket in the path, but an IP address can have no subdomain.
    store.virtual_host = not re.match(r"https?://[\d.]+(:|$)", store.endpoint or "")
    store.advice = "Check the id and the key, and the bucket's policy."
    return store, key
