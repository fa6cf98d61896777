# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A server accepts the connection and never answers.
ip link set lo up
socat -u TCP-LISTEN:7003,bind=127.0.0.1,reuseaddr OPEN:/dev/null &
until ss -ltn | grep -q 7003; do sleep 0.2; done
"$@" curl -sS --noproxy "*" -m 5 http://127.0.0.1:7003/
