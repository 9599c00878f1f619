import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture(autouse=True)
def no_global_seed():
    yield
    tf.random.set_seed(None)


@pytest.fixture(scope="session")
def clicks(tmp_path_factory):
    """Three files of 200 rows. Row r of file f has the id 200 f + r, and each tenth is clicked."""
    # Some tests of this folder also run on the bare wheel, which has no pyarrow.
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder = tmp_path_factory.mktemp("clicks")
    for file in range(3):
        ids = np.arange(200) + 200 * file
        columns = {
            "id": ids,
            "user": [f"user {n * 7 % 53}" for n in ids],
            "clicked": ids % 10 == 0,
            "tokens": [[n] * (1 + n * 5 % 13) for n in ids],
        }
        pq.write_table(pa.table(columns), folder / f"{file}.parquet", row_group_size=64)
    return folder
