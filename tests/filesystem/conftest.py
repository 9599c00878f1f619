from tests.support.stores import azure, s3, s3_proxy  # noqa: F401
