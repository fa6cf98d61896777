# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An ACL on a directory shuts the user out.
mkdir -p a/b
echo x >a/b/f
setfacl -m u:65534:--- a
"$@" setpriv --reuid 65534 --regid 65534 --clear-groups cat a/b/f
