#!/usr/bin/env bash
# Starts the service on a throwaway SQLite database, then qualifies a challenger over HTTP.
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
CLDD_TOKEN=$(CLDD_TOKEN=$(cat "$CLDD_HOME/admin-token") cldd token create --role developer --team demo)
export CLDD_TOKEN

show() { printf '\n$ %s\n' "$*"; "$@"; }
show cldd gate policy.yaml --standard frontier || [ $? = 1 ] # held: there is no evidence yet
show cldd qualify policy.yaml --standard frontier
show cldd gate policy.yaml --standard frontier
