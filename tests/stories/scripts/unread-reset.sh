# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A server closes without reading the request's body, so the client's upload is reset.
ip link set lo up; head -c 8M /dev/zero >body
"$@" bash -c 'server & until [ -e ready ]; do sleep 0.2; done; curl -sS --noproxy "*" -H Expect: -T body http://127.0.0.1:40000/'
