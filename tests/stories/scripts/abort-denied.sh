# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A program asserts that a file opens, and says nothing of the error.
ulimit -c 0; touch key.pem; chmod 600 key.pem
"$@" setpriv --reuid 65534 --regid 65534 --clear-groups crasher assert key.pem
