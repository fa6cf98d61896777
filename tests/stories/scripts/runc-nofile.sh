# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A container asks for more open files than the machine allows. The runtime makes many harmless failing calls too.
mkdir -p rootfs/bin; cp /bin/busybox rootfs/bin/true; runc spec
jq '.process |= (.terminal = false | .args = ["/bin/true"] | .rlimits = [{type: "RLIMIT_NOFILE", hard: 2000000000, soft: 2000000000}])' config.json >c; mv c config.json
"$@" runc run c$$
