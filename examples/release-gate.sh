#!/usr/bin/env bash
# A pipeline step: release-gate.sh POLICY STANDARD. It fails unless the policy is eligible.
set -euo pipefail
: "${CLDD_URL:?must name the service}"

status=0
cldd gate "$1" --standard "$2" --json >gate.json || status=$?
if [ "$status" -le 1 ]; then
    for report in $(python -c 'import json; print(*json.load(open("gate.json"))["reports"])'); do
        cldd report "$report" --html "$report.html"
    done
fi
cat gate.json
exit "$status"
