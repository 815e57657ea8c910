"""Tables that carry types: SAS and Stata files, Parquet's odd corners, workbooks and tables in memory."""

import datetime
import io
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from cldd_core.books import limits
from cldd_core.books.build import build_book, read_book
from cldd_core.books.dates import dates
from cldd_core.books.spec import BookSpec
from cldd_core.books.storage import book_digest
from cldd_core.books.table import read_table
from cldd_core.client.tables import as_file, from_csv
from cldd_core.errors import BadInput, TooLarge
from cldd_core.frames.freezing import freeze
from cldd_core.frames.ids import features_csv
from cldd_core.frames.manifest import Manifest
from tests.support.servers import program
from tests.support.tables import loans, saved

LOANS = loans()
ROLES = {"outcome": "status", "bad": ["Charged Off"], "funded": "approved", "id": "loan_id"}
SPEC = BookSpec(**ROLES, decided_at="decided")
DIGEST = book_digest(build_book(LOANS, SPEC)[0])


def uploaded(table, spec=SPEC):
    with as_file(table) as file:
        return read_book(file, spec)


@pytest.mark.parametrize("version", [5, 8])
def test_a_sas_transport_file_keeps_its_zeros_and_dates(tmp_path, version):
    pyreadstat.write_xport(
        LOANS.assign(decided=LOANS.decided.dt.date), tmp_path / "x", file_format_version=version
    )
    book, _ = read_book(tmp_path / "x", SPEC)
    assert (book.funded == LOANS.approved).all()
    assert book_digest(book) == DIGEST


def test_a_sas_data_set_is_read(tmp_path):
    days = (LOANS.decided - pd.Timestamp("1960")).dt.days  # the converter drops formats
    pyreadstat.write_dta(LOANS.assign(decided=days), tmp_path / "a.dta")
    subprocess.run(
        [program("readstat"), "a.dta", "a.sas7bdat"], cwd=tmp_path, check=True, capture_output=True
    )
    assert (
        book_digest(read_book(tmp_path / "a.sas7bdat", SPEC.model_copy(update={"date_origin": "sas"}))[0])
        == DIGEST
    )


def test_an_old_stata_file_with_one_labelled_code_keeps_its_numbers(tmp_path):
    LOANS.to_stata(tmp_path / "x", write_index=False, version=114, value_labels={"balance": {-9: "unknown"}})
    assert book_digest(read_book(tmp_path / "x", SPEC)[0]) == DIGEST


@pytest.mark.parametrize(
    "write", [LOANS.to_stata, LOANS.to_feather, lambda path: pyreadstat.write_xport(LOANS, path)]
)
def test_the_limit_on_rows_holds_for_each_format(tmp_path, monkeypatch, write):
    write(tmp_path / "x")
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with pytest.raises(TooLarge):
        read_table(tmp_path / "x")


@pytest.mark.parametrize("packing", ["zstd", "lz4"])
def test_a_packed_arrow_file_is_measured_before_it_is_unpacked(tmp_path, monkeypatch, packing):
    pd.DataFrame({"x": np.zeros(500_000)}).to_feather(tmp_path / "x", compression=packing)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 3_900_000)
    monkeypatch.delattr(pa.ipc, "open_file")
    with pytest.raises(TooLarge, match="unpacked"):
        read_table(tmp_path / "x")


def test_polars_and_arrow_tables_give_the_same_book(tmp_path):
    polars = pl.from_pandas(LOANS.astype({"home": "category"}))
    polars.write_ipc(tmp_path / "arrow")
    polars.write_parquet(tmp_path / "parquet")
    arrow = pa.Table.from_pandas(LOANS)
    for table in (polars, arrow, arrow.to_batches()[0], tmp_path / "arrow", tmp_path / "parquet"):
        assert book_digest(uploaded(table)[0]) == DIGEST
    for other in (polars.lazy(), polars["income"], LOANS.income, LOANS.to_dict()):
        with pytest.raises(BadInput, match=f"is a {type(other).__name__}"):
            uploaded(other)


CODED = LOANS.assign(
    branch=np.resize(["007", "07", "120"], len(LOANS)),
    postcode=np.resize(["94110", "10115", None], len(LOANS)),
    grade=pd.Categorical(np.resize([1, 2, 30], len(LOANS))),
    term=np.resize(["36 months", "60 months"], len(LOANS)),
)


@pytest.mark.parametrize("way", ["memory", "client", "polars", "parquet"])
def test_codes_stay_codes(tmp_path, way):
    book, _ = {
        "memory": lambda: build_book(CODED, SPEC),
        "client": lambda: uploaded(CODED),
        "polars": lambda: uploaded(
            pl.from_pandas(CODED.assign(grade=CODED.grade.astype(str).astype("category")))
        ),
        "parquet": lambda: read_book(saved(tmp_path, CODED.to_parquet()), SPEC),
    }[way]()
    levels = {name: set(book.features[name].cat.categories) for name in ("branch", "postcode", "grade")}
    assert levels == {
        "branch": {"007", "07", "120"},
        "postcode": {"94110", "10115"},
        "grade": {"1", "2", "30"},
    }
    assert set(book.features.term) == {36, 60}


def test_a_table_of_nothing_but_text_is_read_as_its_csv_but_for_leading_zeros():
    book, _ = uploaded(pd.read_csv(io.StringIO(CODED.to_csv(index=False)), dtype=str))
    assert (book.features.balance == LOANS.balance).all()
    assert "007" in book.features.branch.cat.categories


def test_a_frames_features_come_back_with_their_types():
    names = ["postcode", "branch", "income", "rate"]
    columns = {"id": "loan_id", "outcome": "status"}
    manifest = Manifest(
        series="s",
        population="funded-only",
        columns=columns,
        features=names,
        bad="Charged Off",
        criteria={"max_risk": 0.5},
    )
    sent = CODED[["loan_id", "status", *names]].assign(postcode=CODED.postcode.shift(2))
    with as_file(sent) as file:
        frame = freeze(read_table(file, manifest), manifest, b"secret").frame
    pd.testing.assert_frame_equal(
        from_csv(features_csv(frame, manifest), ids_first=True), sent.set_index("loan_id")[names]
    )


def test_far_dates_and_periods_keep_their_values(tmp_path):
    ends = [datetime.datetime(9999, 12, 31), datetime.datetime(2024, 1, 31, 12)]  # noqa: DTZ001
    pq.write_table(
        pa.table({"end": ends}), tmp_path / "x", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert dates(read_table(tmp_path / "x"), "end").tolist() == ends
    months = pd.DataFrame({"month": pd.PeriodIndex(["2024-03", None], freq="M"), "n": [1, 2]})
    months.to_feather(tmp_path / "arrow")
    with as_file(months) as sent:
        for file in (saved(tmp_path, months.to_parquet()), tmp_path / "arrow", sent):
            assert dates(read_table(file), "month").astype(str).tolist() == ["2024-03-01T00:00:00", "NaT"]


def test_formulas_with_no_saved_result_are_refused_unless_they_do_not_matter(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["A note", "=1+1"])
    sheet = workbook.create_sheet("loans")
    sheet.append(["Loans"])
    sheet.append([None, "income", "debt", "ratio", "bad"])
    for row in range(3, 23):
        sheet.append([None, 1000 + row**2, 50 * (row % 7), f"=C{row}/B{row}" if row > 4 else 0.1, row % 2])
    sheet.append([None, "Total", "=SUM(C3:C22)"])
    workbook.save(tmp_path / "x")
    with pytest.raises(BadInput, match=r"'ratio' has formulas .* row 5"):
        read_book(tmp_path / "x", BookSpec(outcome="bad", bad=["1"]))
    assert read_book(tmp_path / "x", BookSpec(outcome="bad", bad=["1"], drop=["ratio"]))[1].rows == 20
