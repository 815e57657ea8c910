"""A served process with little memory or no disk."""

import gzip
import io
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.stack import Stack
from tests.support.synthetic import add_book, as_csv, loans

MIB = 2**20
FORM = {"outcome": "status", "bad": "bad"}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with closing(Stack(tmp_path_factory.mktemp("limits"), "local")) as running:
        add_book(running.admin)  # loads the readers' libraries
        api = psutil.Process(running.api.pid)
        api.rlimit(psutil.RLIMIT_DATA, (api.memory_info().data + 512 * MIB,) * 2)
        yield running


def packed_text():
    return gzip.compress(b"income,status\n") + gzip.compress(b"1,bad\n" * (16 * MIB // 6)) * 200


def packed_rows():
    return gzip.compress(b"income,status\n") + gzip.compress(b"1,bad\n" * (16 * MIB // 6)) * 50


def packed_sheet():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
        with workbook.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet:
            for _ in range(1100):
                sheet.write(b" " * MIB)
    return file.getvalue()


def packed_columns():
    file = io.BytesIO()
    text = pa.DictionaryArray.from_arrays(pa.repeat(0, 1_000_000), ["x" * 100_000])
    pq.write_table(pa.table({"note": text, "status": pa.repeat("bad", 1_000_000)}), file, store_schema=False)
    return file.getvalue()


def wide():
    return as_csv([{f"c{n}": n for n in range(1001)} | {"status": "bad"}] * 3)


def slow(make):
    return pytest.param(make, marks=pytest.mark.slow)


@pytest.mark.parametrize("make", [packed_text, slow(packed_rows), slow(packed_sheet), packed_columns, wide])
def test_a_table_past_the_limits_is_refused_in_little_memory(stack, make):
    refused = stack.admin.post("/v1/books", data=FORM, files={"file": make()})
    assert (refused.status_code, refused.json()["code"]) == (413, "too-large"), refused.text


def test_endless_and_deeply_nested_bodies_are_refused_in_little_memory(stack):
    headers = {"Authorization": f"Bearer {stack.admin.token}", "Content-Type": "application/json"}
    for content, status in (((b" " * MIB for _ in range(600)), 413), (b"[" * MIB, 422)):
        assert stack.http.post("/v1/sweeps", content=content, headers=headers).json()["status"] == status
    assert stack.http.get("/readyz").is_success


def test_an_upload_that_cannot_be_spooled_is_refused_and_can_be_sent_again(stack):
    api, unlimited = psutil.Process(stack.api.pid), psutil.RLIM_INFINITY

    def limit_files(size):
        for process in (api, *api.children()):
            process.rlimit(psutil.RLIMIT_FSIZE, (size, unlimited))

    limit_files(MIB // 2)
    # The first is held in memory until its reader copies it, and the second is spooled as it arrives.
    refusals = [
        stack.admin.post("/v1/books", data=FORM, files={"file": as_csv(loans(1, n))})
        for n in (25_000, 50_000)
    ]
    limit_files(unlimited)
    assert [(refused.status_code, refused.json()["code"]) for refused in refusals] == [(507, "disk-full")] * 2
    add_book(stack.admin, 1, 25_000)


def test_the_service_listens_on_loopback_alone(stack):
    connections = psutil.Process(stack.api.pid).net_connections()
    assert [c.laddr.ip for c in connections if c.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["local", "celery"])
def test_a_really_full_disk_loses_nothing(runtime):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("Mounting a small disk needs root")
    with tempfile.TemporaryDirectory(prefix="cldd-disk-") as disk:
        command = ["unshare", "--mount", sys.executable, "-m", "tests.support.full_disk", runtime, disk]
        subprocess.run(command, cwd=Path(__file__).parents[2], check=True, timeout=300)
