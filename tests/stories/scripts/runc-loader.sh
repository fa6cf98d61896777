# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A container's program exists, but its ELF interpreter does not.
mkdir -p rootfs/bin; cp /usr/bin/true rootfs/bin/app; runc spec
jq '.process |= (.terminal = false | .args = ["/bin/app"])' config.json >c; mv c config.json
"$@" runc run c$$
