#!/usr/bin/env bash
# Writes folder.tar.gz and database.sql.gz: what a release stores for the scripts in this folder.
# Usage: make.sh BINARY URL_OF_AN_EMPTY_DATABASE. The files here are from the binary of commit 389058e.
set -euo pipefail
scrape=$1 database=$2 here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
cp "$here"/*.lua .

store() {
  "$scrape" run finished.lua --changed "$@"
  "$scrape" run member.lua "$@"
  "$scrape" run missed.lua "$@" || [ $? = 1 ]
  for script in stopped.lua replayed.lua; do
    "$scrape" run "$script" --set delay=0.2 --set max_time=2.5 "$@" || [ $? = 3 ]
  done
}
store >/dev/null
store --store "$database" >/dev/null
pg_dump -n scrape --inserts --no-owner "$database" | grep -v '^\\\|^--' | gzip -9n >"$here/database.sql.gz"

"$scrape" test finished.lua --record
for role in "Night Baker" "Bus Driver" "Tree Surgeon" "Data Clerk" "Piano Tuner" "Park Ranger" "Line Cook" "Glass Blower"; do
  mkdir -p "pages/$role"
  echo "<p>We hire.</p><p>Role: <span data-entity=ROLE>$role</span>, full time.</p>" >"pages/$role/page.html"
done
"$scrape" train pages -o roles.model

"$scrape" serve . --listen 127.0.0.1:0 &
until grep -qs '"outcome"' .scrape/served/serve.json; do sleep 0.2; done
kill $!
wait $! || true
tar --owner=0 --group=0 --numeric-owner --exclude=SOCKET.path --exclude=.commands -czf "$here/folder.tar.gz" .scrape finished.tests roles.model
