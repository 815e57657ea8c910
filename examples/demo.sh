#!/usr/bin/env bash
# Starts the service on a throwaway SQLite database, then takes a made-up lender from a hold to a pass over HTTP.
set -euo pipefail
cd "$(dirname "$0")"
unset CLDD_URL CLDD_TOKEN CLDD_DATABASE_URL CLDD_BROKER_URL

CLDD_HOME=$(mktemp -d)
export CLDD_HOME
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cldd serve --port "$port" >"$CLDD_HOME/log" 2>&1 &
server=$!
trap 'kill $server; wait $server || true; rm -rf "$CLDD_HOME"' EXIT
until [ -s "$CLDD_HOME/admin-token" ]; do
    kill -0 $server || { cat "$CLDD_HOME/log"; exit 3; }
    sleep 0.2
done

export CLDD_URL="http://127.0.0.1:$port"
token() { CLDD_TOKEN=$(cat "$CLDD_HOME/admin-token") cldd token create --role "$1" --team "$2"; }
validator=$(token validator risk)
CLDD_TOKEN=$(token developer demo)
export CLDD_TOKEN

show() { printf '\n$ %s\n' "$*"; "$@"; }
show cldd example "$CLDD_HOME/lender"
cd "$CLDD_HOME/lender"
show cldd book add applications.csv --id application --funded approved --outcome status --bad defaulted \
    --decided-at decided --amount amount --incumbent-score legacy_score --protected sex --starter
CLDD_TOKEN=$validator show cldd standard add standard.yaml
show cldd qualify plain.yaml --standard applications
show cldd gate plain.yaml --standard applications || [ $? = 1 ] # held: it underprices the newly approved
show cldd qualify policy.yaml --standard applications
show cldd gate policy.yaml --standard applications
