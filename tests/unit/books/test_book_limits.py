"""Tables past the limits are refused by a process that has too little memory to hold them."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cldd_core.books.build import build_book
from cldd_core.books.spec import MAX_FILE_BYTES, BookSpec
from cldd_core.errors import TooLarge

READ_UNDER_A_CAP = """
import json, pathlib, resource, sys
from cldd_core.books.table import read_table
from cldd_core.errors import TooLarge

resource.setrlimit(resource.RLIMIT_DATA, (1_500 * 2**20,) * 2)
refusals = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_table(path)
    except TooLarge as error:
        refusals[path.name] = error.detail
print(json.dumps(refusals))
"""


def write_oversized(folder):
    with (folder / "bytes").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    (folder / "rows").write_bytes(b"a,b\n" + b"1,2\n" * 2_000_001)
    (folder / "columns").write_text(",".join(f"c{i}" for i in range(1_001)) + "\n" + ",".join("1" * 1_001))
    (folder / "blank lines").write_text(",".join(f"c{i}" for i in range(900)) + "\n" * 3_000_000)
    (folder / "gzip").write_bytes(gzip.compress(b"1,2\n" * 2**22) * 200)
    pq.write_table(pa.table({"a": np.zeros(2_000_001, np.int8)}), folder / "parquet rows")
    repeated = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    pq.write_table(pa.table({"a": repeated}), folder / "parquet text")

    far = openpyxl.Workbook()
    far.active["A1"] = far.active["ALL1000000"] = 1
    far.save(folder / "far cell")
    with zipfile.ZipFile(folder / "xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = 2**31 - 1

    with zipfile.ZipFile(folder / "shared text", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<row><c t="s"><v>0</v></c></row>' * 40_000)
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 100_000}</t></si></sst>")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the memory cap")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    write_oversized(tmp_path)
    run = subprocess.run([sys.executable, "-c", READ_UNDER_A_CAP, tmp_path], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    limits = {name: detail.partition("limit of ")[2] for name, detail in json.loads(run.stdout).items()}
    assert limits == {
        "bytes": "536,870,912 bytes.",
        "rows": "2,000,000 rows.",
        "columns": "1,000 columns.",
        "blank lines": "300,000,000 cells, blank lines included.",
        "gzip": "1,073,741,824 bytes when unpacked.",
        "parquet rows": "2,000,000 rows.",
        "parquet text": "1,073,741,824 bytes when unpacked.",
        "far cell": "20,000,000 cells in a worksheet.",
        "xlsx": "1,073,741,824 bytes when unpacked.",
        "shared text": "1,073,741,824 bytes when unpacked.",
    }


def test_a_dataframe_has_the_same_limits():
    with pytest.raises(TooLarge, match="1,000 columns"):
        build_book(pd.DataFrame(np.zeros((2, 1_001))), BookSpec(outcome="0", bad=["1"]))
