# SPDX-License-Identifier: GPL-2.0
# Check that includes point down the layers of the sources, in the C files given, and
# that only util/arch names a register, an opcode, a condition code or a flag of x86.

BEGIN {
	# From the top. A folder that is not named is in the layer of the one around it. The two
	# wings, capture and explain, stand side by side, and never include each other.
	count = split(". ui util/capture util/capture/engine util/capture/target " \
		      "util/capture/host util/explain util/explain/chain " \
		      "util/explain/calls util/explain/values " \
		      "util/explain/verdict util/explain/path util/recording util/debuginfo " \
		      "util/code util/arch util bpf_skel", layers)
	for (i = 1; i <= count; i++)
		depth[layers[i]] = i
}

function parent(path) {
	return sub(/\/[^\/]*$/, "", path) ? path : "."
}

function layer_of(path) {
	do {
		path = parent(path)
	} while (!(path in depth))
	return path
}

function complain(text) {
	print FILENAME ":" FNR ": " text
	failed = 1
}

FILENAME !~ /^util\/arch\// && /LBR_(OP_|CC_|[CPZSO]F[^A-Z_]|R([A-D]X|[SD]I|[SB]P|[0-9]+)[^A-Z_])/ {
	complain("ask util/arch/x86/idioms.h, or name the register by its use")
}

/^#[ \t]*include[ \t]*"/ {
	split($0, quoted, "\"")
	header = quoted[2]
	if (header ~ /(^|\/)\.\.\//) {
		complain("name this header from the top, as in \"lbrsnap/util/array.h\"")
		next
	}
	if (!sub(/^lbrsnap\//, "", header)) {
		# Unless it lies beside the file or below it, the header is perf's.
		header = parent(FILENAME) "/" header
		if ((getline line <header) < 0)
			next
		close(header)
	}
	from = layer_of(FILENAME)
	to = layer_of(header)
	if (depth[to] < depth[from])
		complain(from "/ may not include " header ", which is in a layer above it")
	else if (from ~ /^util\/capture/ && to ~ /^util\/explain/)
		complain("util/capture/ may not include " header ", which is in the other wing")
	else if (from ~ /^ui/ && header ~ /^ui\/cmd\// && FILENAME !~ /^ui\/cmd\//)
		complain("only the subcommands may include " header)
}

END {
	exit failed
}
