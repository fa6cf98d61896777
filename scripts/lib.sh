# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the build scripts share: messages, Debian's packages, and the cache.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # for the scripts that source this file
build=$top/build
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

# package_field PACKAGE FIELD: from the version that apt would install.
package_field() {
	apt-cache show --no-all-versions "$1" 2>/dev/null | sed -n "s/^$2: //p" | head -n 1
}

# known_field PACKAGE FIELD: the same, fetching apt's lists if they lack it.
known_field() {
	local value

	command -v apt-cache >/dev/null || die "$1 comes from Debian 12, and this machine has no apt"
	value=$(package_field "$@" || true)
	if [ -z "$value" ]; then
		say "Fetching apt's package lists"
		as_root apt-get update -qq >&2
		value=$(package_field "$@" || true)
	fi
	[ -n "$value" ] || die "apt has no $1; add Debian 12's bookworm-security to its sources"
	printf '%s\n' "$value"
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
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1" ||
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

# Print Debian's 6.12 source tree.
debian_kernel_source() {
	local entry

	entry=$(cached_package linux-source-6.12 unpack_source)
	printf '%s\n' "$entry/linux-source-6.12"
}

set -euo pipefail
shopt -s inherit_errexit
