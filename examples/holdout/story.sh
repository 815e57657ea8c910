#!/usr/bin/env bash
# Retires a spent holdout and takes a challenger to promotion on its successors.
# Run it in an empty folder, with CLDD_URL and an admin's CLDD_TOKEN for a service that you can throw away.
# It makes up its loans or, given the public Taiwan credit-card data (story.sh taiwan.csv), takes them from that.
set -euo pipefail
python "$(dirname "$0")/make_loans.py" "$@"

validator=$(cldd token create --role validator --team risk)
developer=$(cldd token create --role developer --team cards)
gate=$(cldd token create --role gate --team cards)

# as ROLE ARGS...: shows a command and its output, which it also leaves in out.txt.
as() {
    printf '\n%s$ cldd %s\n' "$1" "${*:2}"
    CLDD_TOKEN=${!1} cldd "${@:2}" 2>&1 | tee out.txt
}
# expect STATUS TEXT ROLE ARGS...: stops the story unless the command ends that way.
expect() {
    local status=0
    as "${@:3}" || status=$?
    [ $status = "$1" ] && grep -q "$2" out.txt || { echo "Expected status $1 and $2." >&2; exit 1; }
}
id_of() { grep -o -m1 "$1_[0-9a-f]\{24\}" out.txt | head -1; }
step() { printf '\n\n# %s\n' "$*"; }

freeze() {
    cat >manifest.yaml <<EOF
series: cards
population: funded-only
columns: {id: loan, entity: customer, decided_at: issued, outcome: status, event_at: defaulted}
$(cat criteria.yaml)
bad: [Charged Off]
good: [Fully Paid]
as_of: $2
outcome_window_days: 180
EOF
    as validator frame preview "$1" manifest.yaml
    as validator frame add "$1" manifest.yaml
    frame=$(id_of frame)
}

echo 'name: cards-2024
holdout: {series: cards, allow_funded_only: true}' >standard.yaml
as validator standard add standard.yaml
as developer book add training.csv --outcome status --bad 'Charged Off' --id loan --entity customer \
    --decided-at issued --drop defaulted
book=$(id_of book)
policy() { printf 'name: cards-pd\ncheckpoint:\n  kind: scorecard\n  trained_on: %s\n' "$book"; cat "$1"; }
policy scorecard.yaml >candidate.yaml

step "The candidate wins on the old holdout, but its team has been sent slices of it for years."
freeze old.csv 2021-12-31
expect 0 PASS developer evaluate candidate.yaml --frame "$frame"
echo 'exposures:
  - {at: 2022-02-01, who: cards team, scope: detail, policy_digest: v3, note: Failure slices were emailed.}
  - {at: 2022-03-14, who: cards team, scope: detail, policy_digest: v4, note: Features changed afterwards.}' >exposures.yaml
as validator frame expose "$frame" exposures.yaml
expect 0 'detail 2' validator frame audit "$frame"
as validator frame retire "$frame" --reason 'Developers tuned on its failure slices.'
expect 1 '^hold:not-blind' gate gate candidate.yaml --standard cards-2024

step "Its successor is frozen at once, and held until its labels mature."
freeze successor-early.csv 2022-04-30
expect 2 'not mature' developer evaluate candidate.yaml --frame "$frame"
expect 1 '^hold:frame-integrity' gate gate candidate.yaml --standard cards-2024
as validator frame labels "$frame" successor.csv --as-of 2022-12-31

step "The candidate loses on a new kind of customer. Only the validator sees where."
expect 0 HOLD developer evaluate candidate.yaml --frame "$frame"
expect 0 ': new  *not met' validator detail "$(id_of report)"
expect 1 '^hold:minority-quality' gate gate candidate.yaml --standard cards-2024

step "The team repairs it from its own data. That needs a fresh frame."
policy repaired-scorecard.yaml >repaired.yaml
expect 2 'no look left' developer evaluate repaired.yaml --frame "$frame"
freeze fresh.csv 2023-12-31
expect 0 PASS developer evaluate repaired.yaml --frame "$frame"
report=$(id_of report)
CLDD_TOKEN=$developer cldd report "$report" --json >before.json
expect 0 '^eligible:registry-review' gate gate repaired.yaml --standard cards-2024
as gate promote repaired.yaml --standard cards-2024
as validator packet "$(id_of promotion)" packet.json
CLDD_URL=unused expect 0 Intact gate verify packet.json

step "Three labels are corrected. Eligibility is withdrawn, and the report stays as it was sealed."
as validator frame labels "$frame" corrections.csv --as-of 2024-02-29
expect 1 '^hold:labels-revised' gate gate repaired.yaml --standard cards-2024
CLDD_TOKEN=$developer cldd report "$report" --json | cmp - before.json
expect 0 Intact validator verify
