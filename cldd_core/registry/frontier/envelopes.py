"""Checking a book of real decisions against the envelope in a sealed report."""

from cldd_core.errors import BadInput
from cldd_core.frontier.envelope_spec import EnvelopeCheckPlan, EnvelopeCheckRequest
from cldd_core.records.job import Job
from cldd_core.registry import jobs, reports
from cldd_core.registry.access import Caller, Permission
from cldd_core.store.database import Database
from cldd_core.store.sealed import load_report


def check(db: Database, caller: Caller, request: EnvelopeCheckRequest) -> Job:
    caller.require(Permission.SUBMIT)
    with db.read() as tx:
        job = jobs.find(tx, caller, request.report_id)
        if job.kind not in ("sweep", "qualification"):
            raise BadInput(
                f"Report {job.report_id} is of kind {job.kind}, which has no envelope.",
                field="report_id",
                remedy="Name a sweep or a qualification.",
                code="no-envelope",
            )
        reports.require_sealed(job)
        report = load_report(tx, job.report_id).document()
    trial = report["request"].get("requirement", report["request"])
    plan = EnvelopeCheckPlan(**dict(request), envelope=report["envelope"], worlds=trial["worlds"])
    # The worlds' books are not checked: the caller's report was already made from them.
    return jobs.explore(db, caller, "envelope-check", plan, [request.book_id], drawing_on=job)
