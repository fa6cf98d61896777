# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion of perf-lbrsnap, and of 'perf lbrsnap' around perf's own. It needs bash-completion.

_perf_lbrsnap_offer()
{
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_perf_lbrsnap_targets()
{
	case $cur in
	@*)
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -P @ -- "${cur#@}")
		return ;;
	'')
		# Not all of the kernel's functions.
		;;
	*)
		mapfile -t COMPREPLY < <(awk -v start="$cur" '
			$2 ~ /^[tTwW]$/ && $3 !~ /^__(pfx|cfi)_|\.cold/ {
				if (start ~ /^syscall:/)
					sub(/^__x64_sys_/, "syscall:", $3)
				if (index($3, start) == 1 && !seen[$3]++)
					print $3
			}' /proc/kallsyms 2>/dev/null) ;;
	esac
	_perf_lbrsnap_offer 'syscall: file: bpf: tp:'
	[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
	__ltrim_colon_completions "$cur"
}

# _perf_lbrsnap_at N: word N is the subcommand, and those before it run the tool.
_perf_lbrsnap_at()
{
	local cur prev words cword split i

	compopt +o nospace +o default +o bashdefault 2>/dev/null
	for ((i = $1 + 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	_init_completion -s -n : || return

	local tool=("${words[0]/#\~/$HOME}")

	(($1 == 1)) || tool+=(lbrsnap)
	if ((cword == $1)); then
		_perf_lbrsnap_offer "$("${tool[@]}" --list-cmds 2>/dev/null)"
		return
	fi
	case $prev in
	-[iok] | --input | --output | --vmlinux | --baseline) _filedir ;;
	--source-dir | --symfs) _filedir -d ;;
	--engine) _perf_lbrsnap_offer 'auto lbr probe exit' ;;
	-s | --sort) _perf_lbrsnap_offer 'count function errno kind place comm pid host' ;;
	-p | --pid) _pids ;;
	-u | --uid) _perf_lbrsnap_offer "$(compgen -u)" ;;
	--exclude | --also) _perf_lbrsnap_targets ;;
	-[cCeGjmt] | --*errno | --retval | --*filter | --comm | --comms | --max-* | --min-latency | \
	--depth | --time | --tid | --cpu | --cgroup | --event | --mmap-pages | --netns | --packet) ;;
	*)
		if [[ $cur == -* ]]; then
			# --list-opts leaves out those that subcommands share.
			_perf_lbrsnap_offer "$("${tool[@]}" "${words[$1]}" -h 2>&1 |
				sed -En 's/^ {1,8}(-., )?(--[a-z-]+).*/\2/p')"
		elif [[ $split == false && ${words[$1]} == @(rec*|why|lis*) ]]; then
			_perf_lbrsnap_targets
		fi ;;
	esac
}

_perf_lbrsnap()
{
	_perf_lbrsnap_at 1
}

_perf_with_lbrsnap()
{
	local at=1 own=/usr/share/bash-completion/completions/perf

	while ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} == -* ]]; do
		((at++))
	done
	if ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} == lbrsnap ]]; then
		_perf_lbrsnap_at $((at + 1))
		return
	fi

	if ! declare -F _perf >/dev/null && [[ -r $own ]]; then
		# shellcheck source=/dev/null
		. "$own"
		_perf_lbrsnap_register
	fi
	! declare -F _perf >/dev/null || _perf "$@"
	if ((at == COMP_CWORD)) &&
	   [[ lbrsnap == "${COMP_WORDS[at]}"* && ${COMPREPLY[*]} != *lbrsnap* ]]; then
		COMPREPLY+=('lbrsnap ')
	fi
}

_perf_lbrsnap_register()
{
	complete -F _perf_lbrsnap perf-lbrsnap
	complete -o bashdefault -o default -o nospace -F _perf_with_lbrsnap perf
}

_perf_lbrsnap_register
