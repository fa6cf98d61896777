# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A key is readable by its group, 4107, and the service's user is not in that group.
mkdir ssl; echo secret >ssl/tls.key; chown 0:4107 ssl/tls.key; chmod 640 ssl/tls.key
"$@" setpriv --reuid 4001 --regid 4001 --groups 4050 sha256sum ssl/tls.key
