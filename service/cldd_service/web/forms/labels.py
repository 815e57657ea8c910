"""What each setting is called on a form, and in which order. One that is not here goes by its key.

Specs are named rather than imported. A subclass has its parents' labels too.
"""

from functools import partial

from pydantic import BaseModel

from cldd_service.web.forms.fields import Label

main = partial(Label, main=True)
share = partial(Label, percent=True)
main_share = partial(Label, main=True, percent=True)


def of(spec: type[BaseModel]) -> dict[str, Label]:
    written: dict[str, Label] = {}
    for each in spec.__mro__:
        written |= {key: label for key, label in SPECS.get(each.__name__, {}).items() if key not in written}
    return written


COMMON = {
    "name": main("Name"),
    "file": main("File", "CSV, Excel, Parquet, Arrow, SAS or Stata, up to 512 MiB."),
    "book_id": main("Book"),
    "policy_id": main("Policy"),
    "frame_id": main("Holdout"),
    "standard": main("Standard"),
    "digest": main("The model's file", "Up to 128 MiB."),
    "sample_digest": main("Sample file", "Some inputs with your own scores, which it must reproduce."),
    "inputs": Label("Its inputs, in order", "One to a line."),
    "bad_class": Label("The class that means default", ""),
    "reason": main("Reason", "It goes in the ledger."),
    "recipe": main("Recipe", "How the model is built."),
    "replicates": Label("Simulations", "More give a tighter answer, and take longer."),
    "applicants": Label("Applicants in each simulation", ""),
    "severities": Label("Severities", "How closely approvals follow true risk, from 0 (a coin flip) to 1."),
    "seed": Label("Random seed", "The same seed gives the same result."),
    "alpha": share("Chance of a false pass", ""),
    "max_risk": main_share("Highest bad rate", "Among the applicants that are accepted."),
    "min_coverage": share("Least share accepted", ""),
    "min_accepted": Label("Fewest accepted borrowers", ""),
    "default_rate": share("Bad rate", "Of all applicants."),
    "loss_given_default": share("Loss given default", ""),
    "margin": share("Margin on a repaid loan", ""),
    "economics": Label("Loan economics", "They enter profit figures, never a verdict."),
    "limits": Label("Limits"),
    "column": main("Column"),
    "world": main("Population", ""),
    "worlds": main("Populations", "Each is tested on its own.", item="population"),
    "params": Label("Parameters", "They carry the library's own names."),
    "monotone_constraints": Label(
        "Monotone constraints", "`column: 1` if risk may only rise with it, or -1."
    ),
    "C": Label("C", "Lower values shrink the coefficients more."),
    "bad": main("Values that mean default", ""),
    "good": main("Values that mean repaid", ""),
    "unresolved": main("Values that mean still open", "A blank always does."),
    "funded_values": main("Values that mean approved", "Needed unless they are 1, yes or approved."),
    "outcome": main("Outcome", "How each loan ended."),
    "funded": main("Approval decision", "Leave it empty if every row is a loan."),
    "id": main("Row ID", "Identifies each application."),
    "entity": main("Borrower ID", "If a borrower can have several rows."),
    "decided_at": main("Decision date", ""),
    "amount": main("Loan amount", ""),
    "weight": Label("Sampling weight", "How many applicants each row stands for."),
    "pd": main("PD", "The model's, at the decision."),
    "event_at": main("Date of default", "Without it, every default counts as inside the window."),
    "as_of": main("Outcomes known up to", "Usually the day of the extract."),
    "outcome_window_days": main("Performance window, in days", "How long a loan is watched for a default."),
    "outcomes_final": Label("These outcomes are final", "For a file with no decision dates."),
    "looks": Label("Evaluations allowed", "Each spends a look. All teams share them."),
    "stop_at_failure": Label("Stop each simulation at its first failure", ""),
}

_TABLE_OPTIONS = {
    "sheet": Label("Worksheet", "If several could hold the table."),
    "encoding": Label("Text encoding", "Such as cp1252, for a file that is not UTF-8."),
    "decimal": Label("Decimal mark", "If the file does not show it."),
    "date_order": Label("Order in dates", "If the file does not show it."),
    "date_origin": Label("Dates written as numbers come from", ""),
    "percent": Label("Read 12.5% as", ""),
    "blank": Label("Other values that mean blank", "One to a line, such as: not stated."),
    "categorical": Label("Numbers that are really categories", ""),
}


def _in_order(*keys: str) -> dict[str, Label]:
    return {key: COMMON[key] for key in keys}


SPECS: dict[str, dict[str, Label]] = {
    "TableOptions": _TABLE_OPTIONS,
    "TableUpload": _in_order("file"),
    "BookForm": _in_order("file", "name"),
    "BookSpec": {
        **_in_order("outcome", "bad", "good", "unresolved", "funded", "funded_values"),
        "incumbent_score": main(
            "Your current score", "The one on which you decided. It sharpens every result."
        ),
        **_in_order("id", "entity", "decided_at", "amount", "weight"),
        "incumbent_scale": Label("That score is"),
        "incumbent_higher_is": Label("A higher score is", "If the decisions and outcomes do not show it."),
        "protected": main("Protected attributes", "For fair-lending figures. They are never features."),
        "explored": Label("Test lending flag"),
        "explore_probability": Label("Chance of test lending"),
        "drop": Label("Columns to leave out", "Above all, any that were not known at the decision."),
        "keep": Label("Columns to use although a check sets them aside", ""),
    },
    "Sharing": {"teams": main("Teams", "One to a line."), "everyone": main("Share it with every team", "")},
    "Policy": {
        "name": main("Name", "What people call this model. It plays no part in a verdict."),
        "recipe": main("Describe how the model is built", "This recipe is what a qualification tests."),
        "checkpoint": main("Trained model", "An evaluation on a holdout tests this, with its cutoff."),
        "decision": main("Set a cutoff", "For a trained model. The service can also find one for you."),
    },
    "Recipe": {
        "learner": main("Type of model", ""),
        "lever": main("Reject inference", "How it allows for declined applicants, who have no outcome."),
        "calibration": main("Calibration", "Fitted on 30% of the training rows."),
    },
    "Learner": {"features": Label("Columns that it may read", "One to a line. Empty for all.")},
    "Described": {
        "estimator": main("The estimator", "Its `class` and `params`, as the Python client writes them.")
    },
    "EstimatorCheckpoint": {"digest": main("Its skops file", "Up to 128 MiB."), "inputs": COMMON["inputs"]},
    "BuyingLever": {"rate": main_share("Share of declines to fund", "")},
    "IncumbentScore": {
        "multiple": Label("Multiply the declines' odds by", "For what the lender knew and nobody logged."),
        "needs_score": Label("Scoring will have the current score at hand", ""),
    },
    "Parcelling": {"multiple": main("Declines are riskier by a factor of", "")},
    "BaseCheckpoint": {
        "trained_on": main("Trained on", "An evaluation needs this, to show that its holdout is new."),
        "scale": main("What its score means", ""),
    },
    "ScoresCheckpoint": {"digest": main("The model's file", "Only its fingerprint is kept.")},
    "OnnxCheckpoint": _in_order("digest", "sample_digest"),
    "ScorecardCheckpoint": {
        "characteristics": main(
            "Points",
            "A line for each band, typed or pasted from a spreadsheet: `income, <30, 510`. "
            "A band is `<number`, `rest`, `=category`, `missing` or `other`.",
        ),
        "base": main("Base points", ""),
    },
    "Scale": {
        "kind": main("The score is", ""),
        "higher_is": main("More points are", "", when=("kind", "points")),
        "anchor_points": main("Anchor score", "", when=("kind", "points")),
        "anchor_odds": main("Good loans for each bad one at that score", "", when=("kind", "points")),
        "points_to_double": main("Points to double the odds", "", when=("kind", "points")),
    },
    "Decision": {
        "accept_at_or_below": main_share("Accept at a PD of at most", ""),
        "cutoff_points": main(
            "Or accept at a score of", "For a model that gives points. Safer ones pass too."
        ),
        "calibration": Label("Calibration of its PDs", ""),
        "ties": Label("A score exactly at the cutoff", ""),
        "allowed_inputs": Label("Allowed inputs", item="condition"),
        "on_disallowed": Label("Any other input", ""),
        "routes": Label("Segments with their own cutoff", item="segment"),
        "review": Label("Send borderline cases to a person"),
    },
    "Route": {"column": COMMON["column"], "accept_at_or_below": main_share("Accept at a PD of at most", "")},
    "Allowed": {
        "column": COMMON["column"],
        "values": main("Values", "One to a line. Or give a range."),
        "min": main("From", ""),
        "max": main("To", ""),
        "blank": main("A blank meets it", ""),
    },
    "Review": {
        "up_to": main_share("Up to a PD of", ""),
        "capacity": main_share("Most that people can review", ""),
    },
    "Standard": {
        "name": main("Name", "Every team will see it."),
        "frontier": main("The recipe must qualify", "A stress test of how the model is built."),
        "holdout": main("The trained model must pass a holdout", "A blind test on real loans."),
        "sign_offs": main("Validators who must approve", "0 for none."),
        "min_impact_ratio": share(
            "Least impact ratio", "A protected group's approval rate, over the highest."
        ),
        "allow_recipe_only": Label("Let a trained model pass on its recipe alone", "Without a holdout."),
    },
    "HoldoutRequirement": {
        "series": main("Holdout series", "Its newest mature holdout is the one that counts."),
        "allow_funded_only": main("Accept a holdout of booked loans only", "It hides the newly approved."),
        "require_paired": main("Require a comparison with the live policy", ""),
        "calibration_tolerance": Label("PDs may be out by a factor of", "By default 1.5."),
        "min_auc": Label("Lowest AUC"),
    },
    "FrontierRequirement": {
        "worlds": COMMON["worlds"],
        "required_severity": Label("Severity that it must withstand", ""),
        "attempts": Label("Recipes that a team may try", ""),
        "attempt_window_days": Label("In any period of this many days", ""),
        "max_explore_rate": share("Most declines that a recipe may fund", ""),
        "applicants_book": Label("Book of real decisions", "They must be no more selective than the test's."),
    },
    "Sweep": {
        "recipe": COMMON["recipe"],
        "compare": main("Other reject inference to compare", "On the same simulations.", item="method"),
    },
    "Trial": {
        "worlds": COMMON["worlds"],
        "approval_rate": main_share(
            "The challenger will approve", "Empty for ten points more than the lender."
        ),
        "realistic_selection": main(
            "Check the prices of the newly approved", "At a selection like a lender's."
        ),
        "min_hold_rate": share("Share of simulations that must hold", ""),
    },
    "RuleLimits": {
        "max_ece": Label("Highest calibration error on declines", ""),
        "min_observed_ratio": Label("Lowest ratio of observed to predicted defaults", ""),
        "max_observed_ratio": Label("Highest ratio of observed to predicted defaults", ""),
        "min_auc": Label("Lowest AUC on declines", ""),
        "max_swap_in_ratio": Label("Highest ratio of swap-ins' risk to their PD", ""),
    },
    "BaseWorld": {
        "approval_rate": share("The simulated lender approves", ""),
        "strength": Label("Strength of risk that no column shows", ""),
        "incumbent": Label("How the simulated lender decides", ""),
    },
    "LoanTerms": {
        "fee": share("Fee", ""),
        "apr": share("APR", ""),
        "recovery_rate": share("Recovery rate", ""),
    },
    "AmendmentForm": {
        "criteria": main("Pass criteria", ""),
        "looks": main("Evaluations allowed", ""),
        "new_file": Label(
            "The table again", "Needed only for a change to its rows, or to how they are read."
        ),
        **{
            key: Label(COMMON[key].text, "One to a line.")
            for key in ("bad", "good", "unresolved", "funded_values")
        },
    },
    "FrameForm": _in_order("file"),
    "Manifest": {
        "series": main("Series", "One portfolio's successive holdouts share a name. A standard names it."),
        "columns": main("What the columns mean", ""),
        **_in_order("bad", "good", "unresolved", "funded_values"),
        "features": main(
            "Columns that a model may read", "Teams can download these. None may tell an outcome."
        ),
        **_in_order("as_of", "outcome_window_days"),
        "outcomes_final": main("These outcomes are final", "For a file with no decision dates."),
        "criteria": main("Pass criteria", "They are fixed once any model is judged."),
        "looks": main("Evaluations allowed", "Each spends a look. All teams share them."),
        "reporting_lag_days": Label("Reporting lag, in days", ""),
        "period": Label("Keep only decisions in a period"),
        "eligibility": Label("Keep only rows that meet conditions", "", item="condition"),
        "stress_multiple": Label(
            "Assume that swap-ins are riskier by a factor of", "Where they have no outcome."
        ),
        "explore_probability": share("Each decline's chance of test lending", "If all had the same."),
        "review_plan": Label("People reviewed a random sample"),
        "accept_unresolved": Label("Loans with no outcome to accept", "They count as bad."),
        "confirm_outcome_values": Label("Confirm the outcome values"),
        "confirm_outcome_window": Label("Confirm the performance window"),
        "confirm_as_of": Label("Confirm the date of the outcomes"),
        "confirm_default_definition": Label("Confirm books with another definition of default"),
    },
    "Columns": {
        **_in_order("outcome", "funded", "id", "entity", "decided_at", "event_at"),
        "amount": Label("Loan amount", ""),
        "explored": Label("Test lending flag"),
        "explore_probability": Label("Chance of test lending"),
        "known_at": Label("Date when the outcome was known"),
        "features_as_of": Label("Date of the features"),
        "incumbent_pd": Label("The champion's PD"),
    },
    "Criteria": {
        "max_risk": COMMON["max_risk"],
        "min_coverage": main_share("Least share accepted", ""),
        "slices": main("Segments that must each pass", "", item="segment"),
        "max_review_share": share("Most sent to review", ""),
        "max_auc_loss": Label("Largest loss of AUC against the champion"),
    },
    "SliceCriterion": {
        "column": COMMON["column"],
        "max_risk": share("Highest bad rate", "Empty for the holdout's own limit."),
    },
    "LabelUpload": {
        "file": main("File of outcomes", "The ID and outcome columns. Without it, only the date moves."),
        "as_of": COMMON["as_of"],
        "outcomes_final": main("These outcomes are final", "For a holdout with no decision dates."),
    },
    "Exposure": {
        "who": main("Who saw it", ""),
        "at": main("When", ""),
        "scope": main("What they saw", ""),
        "note": main("Note", ""),
    },
    "EvaluationForm": {
        **_in_order("policy_id", "frame_id"),
        "scores": main(
            "Its scores", "For a model that is scored outside: the holdout's IDs and a `pd` column."
        ),
        "incumbent_id": Label(
            "Compare it with", "The live policy is compared anyway, if the service can run it."
        ),
        "incumbent_scores": Label("That policy's scores", "If it is scored outside."),
        "others": Label(
            "Other candidates", "They share the look, which makes each test stricter.", item="candidate"
        ),
        "provisional": Label("Provisional figures only", "They cost no look, and cannot pass."),
        "as_of": Label("As the outcomes stood on", "For provisional figures."),
        "spend_look": Label("Spend the look even if it cannot pass", ""),
    },
    "Candidate": {"scores": main("Its scores", "If it is scored outside.")},
    "ThresholdRequest": {
        "policy_id": main("Policy", "It needs a trained model."),
        "book_id": main("Book", "Loans that it was not trained on."),
        "max_risk": COMMON["max_risk"],
        "scores": main("Its scores", "For a model that is scored outside: the book's IDs and a `pd` column."),
        "thresholds": share("Cutoffs to try", "Empty for the percentiles of the book's PDs."),
    },
    "EnvelopeCheckRequest": {"report_id": main("Qualification or sweep", "")},
    "ProvisionalForm": {
        "policy_id": main("Policy", "Its recipe is tested."),
        "book_id": main("Book", "Best with its declines and your current score."),
        "approval_rate": main_share("It will approve", "Empty for ten points more than you do now."),
    },
    "SizingRequest": {
        "max_risk": COMMON["max_risk"],
        "true_rate": main_share("Bad rate that you expect", "Empty for half the limit."),
        "swap_in_share": main_share("Share of the accepted that you now decline", ""),
        "power": share("Chance of passing that you want", ""),
        "loans": Label("Accepted loans that you have", ""),
        "swap_in_rate": share("Bad rate that you expect among swap-ins", "Empty for twice the others'."),
        "amount": Label("Mean loan amount", ""),
    },
    "ForecastRequest": {
        "book_id": main("Book", "Applicants, declines included."),
        "policy_id": main("Policy", "The challenger. Or leave it empty and send scores."),
        "scores": main("The challenger's scores", "The book's ID column and `pd`, for every applicant."),
        "approval_rates": main_share("Approval rates to forecast", "Such as: 70, 75. Empty for a range."),
        "max_risk": main_share("Highest bad rate", "For the whole book, if you have a limit."),
        "economics": main("Loan economics", "As shares of the amount lent."),
        "segment": Label("Break it down by this column", ""),
        "experiment_id": Label("Test lending to draw on", "Its outcomes replace the assumptions."),
        "confirm_out_of_sample": Label("Confirm that the scores are out of sample"),
    },
    "Economics": {
        "margin": main_share("Margin on a repaid loan", ""),
        "loss_given_default": main_share("Loss given default", ""),
    },
    "Experiment": {
        "name": COMMON["name"],
        "forecast_id": main(
            "Forecast", "It gives the cutoff and what to expect. Without one, see More settings."
        ),
        "budget": main("Budget"),
        "months": main("Months over which to spend it", ""),
        "outcome_window_days": COMMON["outcome_window_days"],
        "cutoff": share("Lend to declines with a PD of at most", ""),
        "expected_bad_rate": share("Bad rate that you expect", ""),
        "typical_amount": Label("Typical loan amount", ""),
        "eligible_per_month": Label("Eligible declines a month", ""),
        "max_amount": Label("Largest loan"),
        "max_bad_rate": share("Bad rate to test against", "Empty for the rate at which they break even."),
        "economics": Label("Set the loan economics", "Otherwise they are the forecast's."),
        "columns": Label("The columns' names in your files", ""),
        "bad": Label("Values that mean default", "One to a line."),
        "good": Label("Values that mean repaid", ""),
        "unresolved": Label("Values that mean still open", ""),
        "not_taken_up": Label("Values that mean not taken up", ""),
        "overridden": Label("Values that mean declined after all", ""),
    },
    "ReadoutRequest": {"experiment_id": main("Test lending", "")},
    "SignOffRequest": {
        "decision": main("Decision", ""),
        "comment": main("Comment", "The model team can read it."),
        "conditions": main("Conditions", "One to a line."),
        "overrule": Label("Set aside other validators' rejections", "With an approval."),
    },
    "FindingRequest": {"text": main("Finding", ""), "severity": main("How serious it is", "")},
    "PacketUpload": {
        "packet": main("Packet", ""),
        "digest": Label("Digest that it should have", "Needed for an old packet, which has no signature."),
    },
    "Upload": {"file": COMMON["file"]},
    "MonitorForm": {"file": main("File", "Only its columns are used.")},
    "Monitor": {
        "name": COMMON["name"],
        "policy_id": main("Policy", "A red result holds it at the gate."),
        "columns": main("What the columns mean", ""),
        **_in_order("bad", "good", "unresolved", "funded_values", "outcome_window_days"),
        "features": main("The model's inputs", "Each is watched for drift."),
        "segments": Label("Segments to watch apart", ""),
        "baseline": Label("Book to compare inputs with", "Otherwise the first months."),
        "forecast_id": Label("Forecast to hold the swap-ins to", ""),
        "approval_rate": share("Which of its approval rates went live", ""),
        "cutoff": share("Highest PD that the model accepts", "Empty for the policy's."),
        "reporting_lag_days": Label("Reporting lag, in days"),
        "files": Label("Each extract holds", "Otherwise that is read from the files."),
    },
    "MonitorColumns": {
        **_in_order("id", "decided_at", "pd", "outcome", "event_at", "funded"),
        "swap_in": Label("Swap-in flag"),
    },
    "MonitorLimits": {
        "psi": Label("PSI"),
        "gini_kept": share("Gini kept"),
        "approval_shift": share("Approval shift"),
    },
    "UpdateUpload": _in_order("file", "as_of"),
    "Clearance": {"reason": COMMON["reason"], "until": main("Until")},
    "TokenRequest": {
        "name": main("Who or what will hold it", "The ledger shows this name."),
        "role": main("Role", ""),
        "team": main("Team", "Developers and pipelines see only their own team's records."),
        "expires_in_days": main("Expires in this many days", "Empty for never."),
    },
}

# The members of each union, by class.
KINDS = {
    "SklearnGbm": Label("Boosted trees (scikit-learn)"),
    "Xgboost": Label("Boosted trees (XGBoost)"),
    "Lightgbm": Label("Boosted trees (LightGBM)"),
    "Logistic": Label("Logistic regression", "On standardised columns."),
    "Estimator": Label("Your own estimator"),
    "EstimatorCheckpoint": Label("A fitted estimator", "The service runs it."),
    "Naive": Label("None: train on accepts as they are", "Declined applicants are left out."),
    "Ipw": Label("Reweight the accepts"),
    "Retrain": Label("Retrain on another cohort"),
    "Explore": Label("Test lending, at random"),
    "Anchor": Label("Test lending, to correct the model"),
    "IncumbentScore": Label("Add your current score", "It needs a book that has that score."),
    "Fuzzy": Label("Fuzzy augmentation"),
    "Parcelling": Label("Parcelling", "Declines are added as bad more often than accepts like them."),
    "Reclassification": Label("Reclassification", "Declines with a high PD are added as bad."),
    "FlatWorld": Label("Simulated: independent columns"),
    "ScmWorld": Label("Simulated: a causal graph"),
    "NonlinearWorld": Label("Simulated: thresholds and interactions"),
    "BookWorld": Label("A book's own loans", "With their real outcomes."),
    "FittedWorld": Label("Simulated: fitted to a book"),
    "ScoresCheckpoint": Label(
        "Any model, scored outside", "You score the holdout's rows and upload the file."
    ),
    "OnnxCheckpoint": Label("An ONNX model", "The service runs it."),
    "ScorecardCheckpoint": Label("A points scorecard", "The service adds up the points."),
}

OPTIONS = {
    "pd": "A probability of default",
    "log-odds": "Log odds of default",
    "fraction": "A fraction",
    "sas": "SAS",
    "admin": "Admin: everything, and tokens",
    "validator": "Validator: standards, holdouts and releases",
    "developer": "Developer: the team's books, policies and jobs",
    "gate": "Pipeline: asks the gate, promotes and rolls back",
    "auditor": "Auditor: reads, and changes nothing",
}
