#!/bin/bash
# lbrsnap: a refusal names the owner, the option, the holder or the interpreter behind it
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tests/shell/lib/lbrsnap.sh
. "$(dirname "$0")/lib/lbrsnap.sh"
need_guest

cat >refused <<'END'
mount -t tmpfs -o mode=755 none m && cd m || exit
user() { setpriv --reuid 1001 --regid 1001 --clear-groups "$@"; }
mkdir -p shut/in own sticky ro noexec tiny busy
touch shut/in/f own/f sticky/f frozen plain
chown -R 1001 own; chmod 700 shut own; chmod 000 own/f; chmod 1777 sticky; chattr +i frozen
ln -s own/../shut near; ln -s "$PWD/near" far
mount --bind -o ro ro ro; mount -t tmpfs -o noexec none noexec; cp /bin/true noexec/app
mount -t tmpfs -o nr_inodes=1 none tiny; mount -t tmpfs none busy
printf '#!/bin/sh\r\n' >crlf; chmod +x crlf
cp /bin/sleep holder; exec 8>lock; flock 8; (cd busy; exec ../holder 600) & exec 8>&-
until [ "$(</proc/$!/comm)" = holder ]; do sleep 0.1; done

user cat far/in/f own/f
user rm -f sticky/f
user mknod own/device c 1 3
was=$(sysctl fs.protected_regular); sysctl -qw fs.protected_regular=1
chown 1002 sticky/f; tee sticky/f </dev/null
unshare -Ur cat own/g
touch frozen ro/f tiny/f
mv -T noexec moved
ln plain busy/f
env /proc/self/fd/7 7<noexec/app; env noexec/app; env ./crlf; env ./plain
cp plain holder
flock -n lock true
touch /sys/kernel/absent
umount busy
# The recorder looks for a holder, and at the free space and the sysctl, a moment after the failure.
until [ -e ../done ]; do sleep 0.2; done
sysctl -qp - <<<"$was"
kill $!
END
mkdir m
chmod 755 .
# Objects need no branches, and without those the many causes are explained sooner.
perf lbrsnap why --engine exit --no-deep --all --symfs . -o refused.data -- \
	unshare -m bash refused 2>live &
await says live 'could not unmount'
touch 'done'
reap $! 0 live

lbrsnap script --symfs . -i refused.data
grep '^  reason: ' out >reasons
has reasons "directory $PWD/m/own/../shut has mode 0700 and belongs to uid 0 .* uid 1001 may not search it" \
	'file own/f has mode 0000 and belongs to uid 1001 .* may not read it' \
	'file sticky/f belongs to uid 0 .*directory sticky has the sticky bit' \
	'file sticky/f belongs to another user, uid 1002, .* fs.protected_regular' \
	'directory own has mode 0700 .* uid 0 .root., as the host sees it, may not search it' \
	'file frozen has the immutable flag' \
	'mount [^ ]*/m/ro .tmpfs. is read-only' \
	'at [^ ]*/m/tiny .tmpfs. has no free inodes' \
	'directory noexec is a mount point' \
	'different mounts, [^ ]*/m .tmpfs. and [^ ]*/m/busy ' \
	'file noexec/app is on the mount .* option noexec' \
	'file /[^ ]*/m/noexec/app is on the mount .* option noexec' \
	'carriage return.* /bin/sh\\r$' \
	'file ./plain has mode 0644, with no execute bit' \
	'no such file, and only the kernel makes files on /sys ' \
	'file holder is being run by holder .pid' \
	'file [^ ]*/m/lock is locked by holder .pid' \
	'holder .pid [0-9]+. has its working directory in [^ ]*/m/busy$'
# That took a capability, and no mode stood in its way.
lacks reasons 'own/device' 'directory own .*uid 1001 may not'
has live '^mknod could not create the special file own/device: .*\(EPERM\)'

for width in 40 80; do
	COLUMNS=$width lbrsnap report --stdio --all --symfs . -i refused.data
	lacks out "^.{$((width + 1))}" 'returned by' '^  via .*\.(isra|part|constprop)'
done
lbrsnap report --json --symfs . -i refused.data
mv out causes
run 0 jq -e 'all(.causes[].summary; length > 0 and length <= 320)' causes

# Nothing of a file is looked at, or named, without the arguments.
run 1 perf lbrsnap why --no-deep --no-args --symfs . -- setpriv --reuid 1001 cat /root/private
has err '^cat called openat\(\), which failed: .*\(EACCES\)'
lacks err 'has mode'
