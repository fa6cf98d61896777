# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A file is readable by all, but a folder above it belongs to root alone.
mkdir -p www/priv; echo hi >www/priv/page; chmod 700 www/priv
"$@" setpriv --reuid 65534 --regid 65534 --clear-groups cat www/priv/page
