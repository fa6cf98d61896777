# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A user renames a file over one that user 4203 owns, in a sticky folder.
mkdir -m 1777 spool; echo old >spool/status.json; chown 4203:4203 spool/status.json; chmod 666 spool/status.json
echo new >spool/draft; chown 4003:4003 spool/draft
"$@" setpriv --reuid 4003 --regid 4003 --clear-groups mv -f spool/draft spool/status.json
