"""Oracle's `oci://bucket@namespace/key`, through its S3 interface."""

from __future__ import annotations

from tensorflow_io.python.storage import settings, urls
from tensorflow_io.python.storage.store import Options, Store
from tensorflow_io.python.storage.stores import aws, rest
from tensorflow_io.python.storage.stores.s3 import S3Store

_FORM = "oci://bucket@namespace/key, or oci://bucket/key with OCI_NAMESPACE set"


def locate(url: str, options: Options) -> tuple[Store, str]:
    root, authority, key = rest.split_bucket(url)
    bucket, _, namespace = authority.partition("@")
    rest.check_name(bucket, "bucket", url, _FORM)
    given = settings.of("oci")
    region = options.region or given.first("OCI_REGION")
    endpoint = given.first("OCI_ENDPOINT")
    if not endpoint:
        namespace = namespace or given.first("OCI_NAMESPACE") or ""
        rest.check_name(namespace, "namespace", url, _FORM)
        if not region:
            raise ValueError(f"{urls.redact(url)}: set OCI_REGION, such as to us-ashburn-1.")
        endpoint = f"{namespace}.compat.objectstorage.{region}.oraclecloud.com"
    keys = aws.keys_from("oci", "OCI_ACCESS_KEY_ID", "OCI_SECRET_ACCESS_KEY")
    store = S3Store(root, bucket, endpoint, region or "us-east-1", lambda: keys, options)
    store.advice = "Set OCI_ACCESS_KEY_ID and OCI_SECRET_ACCESS_KEY to a Customer Secret Key."
    # OCI's S3 interface has no CopyObject.
    store.copies = False
    return store, key
