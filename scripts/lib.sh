# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the build scripts share: messages, Debian's packages, and the cache.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # for the scripts that source this file
build=${LBRSNAP_BUILD:-$top/build}
cache=${LBRSNAP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-lbrsnap}

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		command -v sudo >/dev/null || die "sudo is missing; as root, run: $*"
		sudo "$@"
	fi
}

# need_packages PACKAGE...: install those that are missing.
need_packages() {
	local package installed missing=()

	command -v dpkg-query >/dev/null || return 0
	# Names are Debian 12's. After it, virtiofsd became a package of its own.
	if [[ " $* " == *' qemu-system-common '* && $(os_field VERSION_ID) != 12 ]]; then
		set -- "$@" virtiofsd
	fi
	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
	for package; do
		grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	say "Installing Debian packages: ${missing[*]}"
	mkdir -p "$cache"
	# Tests run side by side, and apt gives up if another apt is at work.
	{
		flock 7
		as_root apt-get update -qq
		as_root env DEBIAN_FRONTEND=noninteractive \
			apt-get install -qq -y --no-install-recommends "${missing[@]}"
	} >&2 7>"$cache/apt.lock"
}

# os_field NAME: from os-release.
os_field() {
	sed -n "s/^$1=//p" /etc/os-release 2>/dev/null | tr -d "\"'"
}

# debian_mirror LABEL: where this machine's apt finds that archive of Debian's.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sort -u |
		awk 'NR == 1'
}

# write_apt_conf DIR: for an apt that knows only DIR/sources.list, and keeps its state there.
write_apt_conf() {
	cat >"$1/apt.conf" <<END
Dir::Etc::SourceList "$1/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::State::Lists "$1/lists";
Dir::State::status "/dev/null";
Dir::Cache "$1";
APT::Sandbox::User "$(id -un)";
END
}

# debian12_list TYPE: print the path of an apt.conf that knows only Debian 12's packages (deb) or
# their sources (deb-src). A list of our own leaves the machine's apt configuration alone.
debian12_list() {
	local dir=$cache/debian12-$1 keys=/usr/share/keyrings/debian-archive-keyring.gpg main security

	[ "$(os_field ID)" = debian ] ||
		die "this takes packages from Debian 12, and so works only on Debian 12 or later"
	mkdir -p "$dir/lists/partial"
	exec 6>"$dir/lock"
	flock 6
	# The archive drops a package soon after its successor arrives, so lists last for a day.
	if [ -z "$(find "$dir" -maxdepth 1 -name fresh -mtime -1)" ]; then
		say "Fetching Debian 12's package lists"
		[ -n "$(debian_mirror Debian)" ] || as_root apt-get update -qq >&2
		main=$(debian_mirror Debian)
		[ -n "$main" ] || die "apt knows no Debian mirror; add one to its sources"
		security=$(debian_mirror Debian-Security)
		cat >"$dir/sources.list" <<END
$1 [signed-by=$keys] $main bookworm main
$1 [signed-by=$keys] ${security:-${main%/}-security} bookworm-security main
END
		write_apt_conf "$dir"
		APT_CONFIG=$dir/apt.conf apt-get -qq --allow-releaseinfo-change update >&2
		touch "$dir/fresh"
	fi
	printf '%s\n' "$dir/apt.conf"
}

# Does the caller, or the machine itself, already have the list that debian12 would use?
has_own_list() {
	[ -n "${APT_CONFIG:-}" ] || [ "$(os_field ID) $(os_field VERSION_ID)" = 'debian 12' ]
}

# debian12 COMMAND...: run an apt command on Debian 12's packages. The kernels and the emulator
# come from there on later releases too, so that every machine runs the same tests.
debian12() {
	local list

	if has_own_list; then
		"$@"
	else
		list=$(debian12_list deb)
		APT_CONFIG=$list "$@"
	fi
}

# package_field PACKAGE FIELD: from the version that apt would install.
package_field() {
	local index

	# Containers turn apt's index off, and then it reads all its lists for each question.
	index=$cache/apt-index-$(content_key - <<<"${APT_CONFIG:-}")
	mkdir -p "$index"
	debian12 apt-cache -qq -o Dir::Cache::pkgcache="$index/installed" \
		-o Dir::Cache::srcpkgcache="$index/lists" show --no-all-versions "$1" |
		sed -n "s/^$2: //p" | awk 'NR == 1'
}

# known_field PACKAGE FIELD: the same, fetching apt's lists if they lack it.
known_field() {
	local value

	has_own_list || (debian12_list deb >/dev/null)
	value=$(package_field "$@" 2>/dev/null || true)
	if [ -z "$value" ] && has_own_list; then
		say "Fetching apt's package lists"
		as_root apt-get update -qq >&2
		value=$(package_field "$@" 2>/dev/null || true)
	fi
	[ -n "$value" ] || die "apt has no $1; add Debian 12's bookworm-security to its sources"
	printf '%s\n' "$value"
}

# unpack_debian12_source PACKAGE FOLDER: its source, with Debian's patches applied.
unpack_debian12_source() {
	local list

	need_packages dpkg-dev
	list=$(debian12_list deb-src)
	say "Downloading the source of $1"
	mkdir "$2.download"
	(cd "$2.download" && APT_CONFIG=$list apt-get -qq source "$1" >/dev/null)
	mv "$2.download"/*/ "$2"
	rm -r "$2.download"
}

# content_key FILE...: a short hash of the files' contents.
content_key() {
	cat "$@" | sha256sum | cut -c 1-16
}

# cached NAME COMMAND...: print the cache entry NAME, which COMMAND first fills
# from inside an empty folder. An interrupted COMMAND leaves no entry.
cached() {
	local entry=$cache/$1

	shift
	mkdir -p "$cache"
	(
		set -e
		flock 9
		[ ! -d "$entry" ] || exit 0
		rm -rf "$entry.part"
		mkdir "$entry.part"
		cd "$entry.part"
		"$@" >&2
		mv "$entry.part" "$entry"
	) 9>"$entry.lock"
	[ -d "$entry" ] || die "could not make $entry"
	printf '%s\n' "$entry"
}

unpack_package() {
	say "Downloading $1"
	debian12 apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" ||
		die "could not download $1; run 'apt-get update' and try again"
	dpkg-deb -x ./*.deb .
	rm ./*.deb
}

# cached_package PACKAGE [COMMAND]: print a folder with the package's files.
cached_package() {
	local sum

	sum=$(known_field "$1" SHA256)
	cached "$1-${sum:0:16}" "${2:-unpack_package}" "$1"
}

unpack_source() {
	unpack_package "$1"
	say "Unpacking $1"
	tar -xf "usr/src/$1.tar.xz"
	mv usr/src/linux-config-* config 2>/dev/null || true
	rm -r usr
}

# debian_kernel_source SERIES: print Debian's source tree of that kernel.
debian_kernel_source() {
	local entry

	entry=$(cached_package "linux-source-$1" unpack_source)
	printf '%s\n' "$entry/linux-source-$1"
}

# hooks_for TREE: print the patch that joins our folder to that tree's perf.
hooks_for() {
	if [ -e "$1/tools/perf/bpf_skel.mak" ]; then
		echo "$top/Makefile.perf-7.3.patch"
	else
		echo "$top/Makefile.perf.patch"
	fi
}

# share_objects CHECKOUT: from here on, gcc reuses what it compiled for any other checkout.
# The debug information in such an object names the first one, so this is only for tests.
share_objects() {
	need_packages ccache
	export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$1 CCACHE_NOHASHDIR=1 CCACHE_MAXSIZE=1G
	# perf's makefiles name the object in this option, which ccache does not make relative.
	export CCACHE_IGNOREOPTIONS='-Wp,-MT,*'
	[[ :$PATH: == *:/usr/lib/ccache:* ]] || PATH=/usr/lib/ccache:$PATH
}

set -euo pipefail
shopt -s inherit_errexit
