#!/bin/bash
# lbrsnap: a recording holds no secret unless --args asks, and is private
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest
need_lbr

# The calls are in a file, as the command line is stored. Each buffer holds a word of its own.
cat >calls <<END
${poke[*]} mount s:none s:/none s:cifs 0 s:user=me,password=SECRET-mount,ro + \\
	fsopen s:tmpfs 0 + fsconfig 3 1 s:password s:SECRET-fsconfig 0 + \\
	fsconfig 3 1 s:size s:plain-size 0 + \\
	add_key s:none s:plain-name s:SECRET-key 10 0 + \\
	setsockopt tcp 6 14 s:SECRET-md5 10 + \\
	write 99 s:SECRET-write 12 + sendto 99 s:SECRET-send 11 0 0 0 + \\
	getrandom s:STALE-random 12 0xffff + mq_timedreceive 99 s:STALE-mq 8 0 0 + \\
	syslog 99 s:STALE-syslog 12 + msgrcv -1 s:STALE-msgrcv-STALE 18 0 0 + \\
	epoll_wait 99 s:STALE-epoll 1 0 + keyctl 11 0 s:STALE-keyctl 12 + \\
	ioctl 99 0x5413 s:STALE-ioctl + read 99 s:STALE-read 10
echo plain-setting >/proc/sys/kernel/msgmax
END
holds() {
	grep -aoE '(SECRET|STALE|plain)-[a-z0-9]+' "$1" | sort -u | xargs
}

install -o nobody -m 644 /dev/null default.data
run 1 perf lbrsnap why --symfs . --all -o default.data -- env API_TOKEN=SECRET-word sh calls
equal "the default" "$(holds default.data)" 'plain-name plain-setting plain-size'
equal "the owner and mode" "$(stat -c '%U %a' default.data)" 'root 600'
has err 'data="user=me,password=<masked>,ro"' '_key="password", _value="<masked>"'
lacks err 'SECRET-'

install -o nobody -m 666 /dev/null target.data
ln -s target.data asked.data
run 1 perf lbrsnap record --args -o asked.data -- sh calls
equal "the owner and mode behind a link" "$(stat -c '%U %a' target.data)" 'root 600'
equal "with --args" "$(holds asked.data)" \
	"$(echo SECRET-{fsconfig,key,md5,mount,send,write} plain-{name,setting,size})"

# The same for a kernel function, and the advice does not run with a mask for a password.
run 0 perf lbrsnap why --symfs . --engine exit --no-deep -o function.data ksys_write ksys_read -- \
	env API_TOKEN=SECRET-word sh -c '. ./calls; true'
equal "with functions as targets" "$(holds function.data)" ''
sed -n '/^  next: /{s///p;q}' err >advice
has advice 'API_TOKEN="\$\{SECRET'
run 1 bash advice
has err 'put the masked value here'
