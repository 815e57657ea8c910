"""Fills a real, small disk under a whole stack. It runs in a mount namespace of its own."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from tests.support.service import TINY_SWEEP
from tests.support.stack import Stack
from tests.support.synthetic import add_book, as_csv, loans


def main(runtime, disk):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m,mode=1777", "tmpfs", disk], check=True)
    tempfile.tempdir = os.environ["TMPDIR"] = disk
    with closing(Stack(Path(disk), runtime)) as stack:
        admin, filler = stack.admin, Path(disk, "filler")
        location = admin.post("/v1/sweeps", json={**TINY_SWEEP, "replicates": 150}).headers["location"]
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))

        form = {"outcome": "status", "bad": "bad", "id": "loan"}
        refusals = [
            admin.post("/v1/books", data=form, files={"file": as_csv(loans(0, n))}) for n in (1500, 60_000)
        ]
        refusals.append(admin.post("/v1/sweeps", json={**TINY_SWEEP, "replicates": 1000}))
        assert [refused.status_code for refused in refusals] == [507] * 3, [each.text for each in refusals]
        time.sleep(5)
        assert admin.get(location).status_code == 202

        filler.unlink()
        assert admin.get(location, params={"wait": 80}).status_code == 200
        add_book(admin)
        verified = admin.get("/v1/verification").json()
        assert (verified["ok"], verified["checked"]["reports"], verified["checked"]["books"]) == (True, 1, 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
