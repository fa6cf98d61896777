# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A script has loud but harmless failures before the step that ends it, and in its clean-up.
cat >steps <<'END'
set -e
umount m || true
trap 'rmdir gone || true' EXIT
sysctl -w net.ipv4.tcp_congestion_control=bbr2
echo done
END
"$@" bash steps
