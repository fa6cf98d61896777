# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An ACL lets the user write a file, but a later chmod cut the ACL's mask down to read.
echo a,b >ledger.csv; setfacl -m u:4002:rw ledger.csv; chmod 640 ledger.csv
"$@" setpriv --reuid 4002 --regid 4002 --clear-groups tee -a ledger.csv <<<c,d
