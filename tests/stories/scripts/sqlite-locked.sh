# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Another process has a write transaction open on the database, and so holds a POSIX lock on it.
sqlite3 orders.db 'create table t(x)'; cp /usr/bin/sqlite3 migrator; mkfifo sql
./migrator orders.db <sql & exec 3>sql
printf '%s\n' 'begin immediate;' '.once ready' 'select 1;' >&3; until [ -e ready ]; do sleep 0.1; done
"$@" sqlite3 orders.db 'insert into t values(1)' 3>&-
kill $!
