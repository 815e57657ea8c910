"""What was understood from a book's table."""

import math

from cldd_core.books.spec import BookSummary
from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Cell, Figure, Figures, Row, Section, TableBlock

ROLES = {
    "feature": "Model input",
    "funded": "Approval decision",
    "id": "Row ID",
    "entity": "Borrower ID",
    "amount": "Loan amount",
    "decided_at": "Decision date",
    "weight": "Sampling weight",
    "incumbent_score": "Your current score",
    "explored": "Test lending flag",
    "explore_probability": "Chance of test lending",
    "protected": "Protected attribute",
    "set-aside": "Left out",
}


def bad_rate(book: BookSummary) -> str:
    return words.percent(words.share(book.bad, book.known) if book.bad_rate is None else book.bad_rate)


def understood(book: BookSummary, most_inputs: float = math.inf) -> Section:
    """With more than `most_inputs` model inputs, only the other columns are listed."""
    weighted = "" if book.bad_rate is None else ", by weight"
    figures = [
        Figure("Applicants", words.count(book.rows), words.plural(len(book.features), "model input")),
        Figure("Approved", words.count(book.funded), f"{book.rows - book.funded:,} declined"),
        Figure("Outcome known", words.count(book.known), f"{book.unresolved:,} still open"),
        Figure("Defaults", words.count(book.bad), f"{bad_rate(book)} of known outcomes{weighted}"),
    ]
    rows: list[Row] = [
        [
            Cell(column.name, note=f"{column.type}, {words.plural(column.distinct, 'value')}"),
            Cell(
                ROLES.get(column.role, column.role.capitalize()),
                "caution" if column.set_aside else "plain",
                (column.set_aside or "").replace("`", ""),
            ),
            words.percent(column.missing_share),
        ]
        for column in book.columns
        if column.role != "feature" or len(book.features) <= most_inputs
    ]
    title = "" if len(rows) == len(book.columns) else "The columns that are not model inputs"
    columns = TableBlock(title, "", ["Column", "Used as", "Missing"], rows, labels=2)
    return Section("What was understood", "", [Figures(figures), Bullets("", book.notes), columns])
