"""Every usual way of saving a table gives the same book, and a damaged file says where."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cldd_core.books import delimited
from cldd_core.books.build import build_book, read_book
from cldd_core.books.spec import BookSpec
from cldd_core.books.storage import book_digest, from_bytes, to_bytes
from cldd_core.books.table import read_table
from cldd_core.errors import BadInput, CLDDError
from tests.support.tables import loans, saved

ROLES = {"outcome": "status", "bad": ["Charged Off"], "funded": "approved", "id": "loan_id"}
SPEC = BookSpec(**ROLES, decided_at="decided")
LOANS = loans()
CLEAN = LOANS.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines()


def as_csv(**changes):
    return LOANS.assign(**changes).to_csv(index=False)


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return content.getvalue()


def spaced():
    rows = csv.reader(io.StringIO(CLEAN))
    return "\n".join(", ".join(f'"{cell}"' if "," in cell else cell for cell in row) for row in rows)


def aligned():
    rows = csv.reader(io.StringIO(CLEAN))
    return "\n".join(
        "".join(f'"{cell}"'.ljust(18) if " " in cell else (cell or ".").center(18) for cell in row)
        for row in rows
    )


def written(write, **options):
    content = io.BytesIO()
    write(content, **options)
    return content.getvalue()


def european(value):
    return f"{value:,.2f} €".translate(str.maketrans(",.", ".,"))


SAVED_AS = {
    "clean": lambda: CLEAN,
    "semicolons": lambda: LOANS.to_csv(index=False, sep=";", decimal=","),
    "tabs": lambda: LOANS.to_csv(index=False, sep="\t"),
    "quoted": lambda: LOANS.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaced": spaced,
    "bom": lambda: CLEAN.encode("utf-8-sig"),
    "utf-16": lambda: CLEAN.encode("utf-16"),
    "crlf": lambda: CLEAN.replace("\n", "\r\n"),
    "cr": lambda: CLEAN.replace("\n", "\r"),
    "mixed line ends": lambda: CLEAN.replace("\n", "\r\n", 9),
    "title and total": lambda: f"Loans, 2021\n\n{CLEAN}\nTotal amount funded: 1,234\n",
    "padded title and total": lambda: f"Loans,,,,,,,\n{CLEAN}Total,123,,456,,,,\n",
    "names above": lambda: ",X1,X2,X3,X4,X5,X6,Y\n" + CLEAN,
    "units below": lambda: "\n".join([HEADER, ",EUR,%,EUR,,,,", *LINES]),
    "empty rows": lambda: "\n".join([HEADER, *LINES[:5], "", "  ", ",,,,,,,", *LINES[5:], ",,,,,,,"]),
    "closing separators": lambda: "\n".join([HEADER, *(line + "," for line in LINES)]),
    "names as words": lambda: "\n".join([HEADER.upper().replace("_", " ").replace(",", " ,"), *LINES]),
    "columns reversed": lambda: LOANS.iloc[:, ::-1].to_csv(index=False),
    "index": lambda: LOANS.to_csv(),
    "letter case": lambda: CLEAN.replace("Charged Off", " CHARGED  off", 7).replace("Rent", "rent ", 3),
    "blanks": lambda: LOANS.to_csv(index=False, na_rep="N/A"),
    "percent": lambda: as_csv(rate=LOANS.rate.map(" {:.2%}".format, na_action="ignore")),
    "dollars": lambda: as_csv(income=LOANS.income.map("${:,.2f}".format)),
    "euros": lambda: LOANS.assign(income=LOANS.income.map(european)).to_csv(
        index=False, sep=";", decimal=","
    ),
    "true and false": lambda: as_csv(approved=LOANS.approved.map({1: "TRUE", 0: "FALSE"})),
    "floats": lambda: as_csv(approved=LOANS.approved * 1.0, balance=LOANS.balance * 1.0),
    "day first": lambda: LOANS.to_csv(index=False, date_format="%d/%m/%Y"),
    "spaces": lambda: LOANS.to_csv(index=False, sep=" ", na_rep="NA"),
    "aligned": aligned,
    "utf-16 big-endian in gzip": lambda: gzip.compress(("\ufeff" + CLEAN).encode("utf-16-be")),
    "feather": lambda: written(LOANS.to_feather),
    "stata": lambda: written(LOANS.astype({"home": "category"}).to_stata, write_index=False, version=118),
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "parquet": lambda: LOANS.to_parquet(),
    "parquet with deltas": lambda: LOANS.to_parquet(
        use_dictionary=False, column_encoding={"home": "DELTA_BYTE_ARRAY"}
    ),
    "xlsx": lambda: workbook(notes=pd.DataFrame({"note": ["a", "b"]}), loans=LOANS),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_each_way_of_saving_gives_the_same_book(tmp_path, way):
    book, summary = read_book(saved(tmp_path, SAVED_AS[way]()), SPEC)
    assert summary.rows == len(LOANS)
    assert book_digest(book) == book_digest(build_book(LOANS, SPEC)[0])


def test_the_book_holds_the_tables_values(tmp_path):
    book, summary = read_book(saved(tmp_path, CLEAN), SPEC)
    assert summary.features == ["income", "rate", "balance", "home"]
    for name in summary.features:
        pd.testing.assert_series_equal(book.features[name].astype(LOANS[name].dtype), LOANS[name])
    assert book.ids.tolist() == LOANS.loan_id.tolist()
    assert (book.decided_at == LOANS.decided.to_numpy()).all()
    assert (book.bad == ((LOANS.status == "Charged Off") & (LOANS.approved == 1))).all()
    rate = summary.columns[2]
    assert (rate.type, rate.distinct) == ("number", LOANS.rate.nunique())
    assert rate.missing_share == pytest.approx(LOANS.rate.isna().mean())


@pytest.mark.parametrize(
    "types",
    [
        {
            "rate": "float32",
            "balance": "Int64",
            "approved": "boolean",
            "home": "category",
            "status": "category",
        },
        {"rate": "Float64", "home": object, "income": object, "decided": "datetime64[ns]", "approved": bool},
        {"rate": "double[pyarrow]", "home": "string[pyarrow]", "decided": "date32[pyarrow]"},
        {"rate": "Sparse[float]", "income": str, "decided": str},
    ],
)
def test_dataframe_types_do_not_matter(types):
    frame = LOANS.astype(types).set_index("loan_id")
    assert book_digest(build_book(frame, SPEC)[0]) == book_digest(build_book(LOANS, SPEC)[0])


def test_storage_keeps_the_book():
    book, _ = build_book(LOANS, BookSpec(**ROLES, decided_at="decided", entity="loan_id", amount="income"))
    stored = from_bytes(to_bytes(book))
    pd.testing.assert_frame_equal(stored.features, book.features)
    pd.testing.assert_series_equal(stored.entities, book.entities)
    assert stored.decided_at.dtype == book.decided_at.dtype
    assert book_digest(stored) == book_digest(book)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("income", 1.0),
        ("rate", np.nan),
        ("home", "Boat"),
        ("loan_id", "1"),
        ("decided", pd.Timestamp("2020")),
    ],
)
def test_one_changed_cell_changes_the_digest(name, value):
    changed = LOANS.copy()
    changed.loc[LOANS.rate.first_valid_index(), name] = value
    assert book_digest(build_book(changed, SPEC)[0]) != book_digest(build_book(LOANS, SPEC)[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        ("\n".join(LINES), "Line 1 holds data"),
        ("\n".join([HEADER, *LINES[:3], "0003,5", *LINES[4:]]), "line 5 is 2, not 8"),
        ("\n".join([HEADER, LINES[0] + ",9", *LINES[1:]]), "line 2 is 9, not 8"),
        ("\n".join([HEADER, *LINES, "0120"]), "line 122 is 1, not 8"),
        ("\n".join([HEADER, *("1," + line for line in LINES)]), "line 2 is 9, not 8"),
        ("\n".join([HEADER, *LINES, '0120,1,1,1,Rent,2021-01-01,1,"Paid', "0121,1,1,1,Rent,,1,Paid"]), "122"),
        (CLEAN.replace("rate", "income"), "repeats the name 'income'"),
        (CLEAN.replace("status", "state"), "no column 'status'. Did you mean 'state'"),
        (CLEAN.encode("cp1252"), "set `encoding`"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-30], "damaged"),
        (LOANS.to_parquet()[:-30], "damaged"),
        (written(LOANS.to_feather)[:-30], "damaged"),
        (written(LOANS.to_stata, version=118)[:-3000], "damaged SAS or Stata"),
        (LOANS.to_json(orient="records", date_format="iso"), "is JSON"),
        (LOANS.to_json(orient="records", date_format="iso", lines=True), "is JSON"),
        (LOANS.to_json(date_format="iso", indent=2), "is JSON"),
        (LOANS.to_html(), "HTML"),
        (CLEAN.encode("utf-16-le", "ignore").replace(b"\xe9", b"e"), "utf-16-le"),
        (b"PK\x03\x04 and nothing more", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "file",
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(BadInput, match=message):
        read_book(saved(tmp_path, content), SPEC)


def test_options_settle_the_encoding_and_the_sheet(tmp_path):
    book, _ = read_book(saved(tmp_path, CLEAN.encode("cp1252")), BookSpec(**ROLES, encoding="cp1252"))
    assert "Café" in book.features.home.cat.categories
    path = saved(tmp_path, workbook(old=LOANS[:30], new=LOANS[:40]))
    with pytest.raises(BadInput, match="'old', 'new'"):
        read_book(path, SPEC)
    assert read_book(path, BookSpec(**ROLES, sheet="NEW"))[1].rows == 40


def test_errors_count_lines_as_an_editor_does(tmp_path):
    table = read_table(saved(tmp_path, 'Title\n\na,b,c\n1,"two\nlines",3\n\n4,x,6\n'))
    assert [table.where(row) for row in range(len(table))] == ["line 4", "line 7"]


def test_a_last_row_that_only_resembles_a_total_is_kept(tmp_path):
    assert len(read_table(saved(tmp_path, "cover,bad\nTotal,0\nPartial,1\nTotal,1\n"))) == 3


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab 1,;"\n', max_size=6), min_size=1, max_size=30), st.sampled_from(",;\t"))
def test_no_row_is_lost_across_blocks(tmp_path, monkeypatch, texts, delimiter):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 40)
    frame = pd.DataFrame({"a": range(len(texts)), "b": texts} | dict.fromkeys("cdefgh", 1))
    table = read_table(saved(tmp_path, frame.to_csv(index=False, sep=delimiter)), expect=["a"])
    assert [(text or "").strip() for text in table.columns["b"].to_pylist()] == [t.strip() for t in texts]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["clean", "euros", "gzip", "parquet"]), st.floats(0, 1), st.binary(max_size=6))
def test_any_damage_gives_a_book_or_a_refusal(tmp_path, way, place, noise):
    content = saved(tmp_path, SAVED_AS[way]()).read_bytes()
    cut = int(place * len(content))
    try:
        _, summary = read_book(saved(tmp_path, content[:cut] + noise + content[cut + len(noise) :]), SPEC)
    except CLDDError:
        return
    assert summary.rows == len(LOANS)
