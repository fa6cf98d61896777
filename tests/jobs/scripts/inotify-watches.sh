# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The limit on watches is reached.
f=/proc/sys/fs/inotify/max_user_watches
old=$(cat $f)
echo 1 >$f
touch a b
"$@" timeout 10 tail -f a b
echo "$old" >$f
