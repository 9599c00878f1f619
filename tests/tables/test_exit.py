"""A program may end in the middle of any read, and says nothing of it."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq

from tests.support.processes import finish, start_python


def test_peeking_at_tables_and_leaving_prints_no_traceback(tmp_path):
    table = pa.table({"id": np.arange(4_000_000)})
    pq.write_table(table, tmp_path / "a.parquet")
    pa.orc.write_table(table, tmp_path / "a.orc")
    np.save(tmp_path / "a.npy", table["id"])
    with pa.ipc.new_stream(tmp_path / "a.arrows", table.schema) as writer:
        writer.write_table(table, 100_000)
    with pa.CompressedOutputStream(tmp_path / "a.csv.zst", "zstd") as stream:
        pa.csv.write_csv(table, stream)
    program = """
        import sys, tensorflow_io as tfio
        kept = [iter(tfio.read(path).batch(32)) for path in sys.argv[1:]]
        print(len([next(each) for each in kept]))
        """
    child = start_python(program, *tmp_path.iterdir())
    out, err = finish(child)
    assert (child.returncode, out) == (0, "5\n")
    assert "Traceback" not in err and "Exception ignored" not in err
