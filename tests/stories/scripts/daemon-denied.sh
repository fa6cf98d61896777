# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A web server may not read a page, and answers that there is none.
ip link set lo up; mkdir www; touch www/report.html; chmod 600 www/report.html
setpriv --reuid 65534 --regid 65534 --clear-groups busybox httpd -f -p 127.0.0.1:7007 -h www &
until ss -ltn | grep -q 7007; do sleep 0.2; done
"$@" curl -fsS --noproxy "*" http://127.0.0.1:7007/report.html
kill $!
