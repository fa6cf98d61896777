# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Under pipefail, a reader that stops early fails the script.
"$@" bash -c 'set -eo pipefail; seq 1000000 | head -n 1; echo done'
