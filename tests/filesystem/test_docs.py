from tests.support.docs import run_examples


def test_gfile_page(s3):
    names = run_examples("docs/gfile.md", replace={"s3://my-bucket": s3.url})
    assert list(names["records"].as_numpy_iterator()) == [b"hello"]
    assert names["contents"] == s3.get("records/0.tfrecord")
    assert len(names["urls"]) == 1 and s3.get("run/checkpoint-1.index")
