// SPDX-License-Identifier: GPL-2.0
/*
 * Most of the time that /proc/kallsyms takes is the kernel's, to format its lines. Since Linux 6.0,
 * a BPF iterator can copy the same symbols out as they are, in half the time. Its program is
 * assembled here, since the symbols are needed to configure the skeleton.
 *
 * kallsyms__parse() would be slower still than our parser of the file: it goes by characters.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <linux/ctype.h>
#include <linux/filter.h>
#include <linux/kernel.h>
#include "kallsyms.h"
#include "types.h"

/* The columns of a line. */
#define ADDRESS_LEN	16
#define TYPE_AT		(ADDRESS_LEN + 1)
#define NAME_AT		(TYPE_AT + 2)

#define PROGRAM_NAME	"lbrsnap_ksyms"
/* All of a BPF program's stack, which is also the most that a symbol's name takes. */
#define STACK_SIZE	512
#define MODULE_NAME_LEN	64
/* The kernel returns at most 32 KiB at a time. */
#define READ_SIZE	(64 << 10)

/* What the iterator writes for each symbol. Two strings follow: the module, and the name. */
struct symbol_head {
	u64	addr;
	char	type;
	bool	is_exported;
} __packed;

/* The offsets in struct kallsym_iter. find_layout() checks them as an array. */
struct iter_layout {
	int value, type, name, module_name, exported, show_value;
};

/* Parse a line of the file: "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
static int parse_line(char *text, size_t len, lbr_kallsym_fn fn, void *arg)
{
	char *end = text + len - 1, *tab;
	struct lbr_kallsym line = { .name = text + NAME_AT };

	if (len <= NAME_AT)
		return 0;
	*end = '\0';
	tab = end[-1] == ']' ? strchr(line.name, '\t') : NULL;
	if (tab) {
		end[-1] = '\0';
		line.module = tab + strlen("\t[");
		end = tab;
		*end = '\0';
	}
	line.addr = strtoull(text, NULL, 16);
	line.type = text[TYPE_AT];
	line.len = end - line.name;
	return fn(&line, arg);
}

/* Call @fn with each line of a file like /proc/kallsyms. */
int lbr_kallsyms__parse(const char *path, lbr_kallsym_fn fn, void *arg)
{
	FILE *file = fopen(path, "re");
	char *text = NULL, buffer[BUFSIZ];
	size_t size;
	ssize_t len;
	int err = 0;

	if (!file)
		return -errno;
	/* stdio would read a file of /proc 1 KiB at a time. */
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (!err && (len = getline(&text, &size, file)) > 0)
		err = parse_line(text, len, fn, arg);
	fclose(file);
	free(text);
	return err;
}

static bool find_layout(struct iter_layout *at, const struct lbr_btf *btf)
{
	const int *numbers = (const int *)at;

	*at = (struct iter_layout){
		.value = lbr_btf__offset_of(btf, "kallsym_iter", "value"),
		.type = lbr_btf__offset_of(btf, "kallsym_iter", "type"),
		.name = lbr_btf__offset_of(btf, "kallsym_iter", "name"),
		.module_name = lbr_btf__offset_of(btf, "kallsym_iter", "module_name"),
		.exported = lbr_btf__offset_of(btf, "kallsym_iter", "exported"),
		.show_value = lbr_btf__offset_of(btf, "kallsym_iter", "show_value"),
	};
	for (size_t i = 0; i < sizeof(*at) / sizeof(*numbers); i++) {
		if (numbers[i] < 0)
			return false;
	}
	return true;
}

/* The registers that hold the iterator's struct kallsym_iter, its output, and our stack's start. */
#define KSYM	BPF_REG_6
#define SEQ	BPF_REG_7
#define BUF	BPF_REG_8

/* r0 = bpf_probe_read_kernel_str(BUF + @to, @size, KSYM + @from) */
#define READ_STRING(to, size, from)						\
	BPF_MOV64_REG(BPF_REG_1, BUF),						\
	BPF_ALU64_IMM(BPF_ADD, BPF_REG_1, to),					\
	BPF_MOV64_IMM(BPF_REG_2, size),						\
	BPF_MOV64_REG(BPF_REG_3, KSYM),						\
	BPF_ALU64_IMM(BPF_ADD, BPF_REG_3, from),				\
	BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_probe_read_kernel_str)

/* bpf_seq_write(SEQ, BUF, r0 + @more) */
#define WRITE(more)								\
	BPF_MOV64_REG(BPF_REG_1, SEQ),						\
	BPF_MOV64_REG(BPF_REG_2, BUF),						\
	BPF_MOV64_REG(BPF_REG_3, BPF_REG_0),					\
	BPF_ALU64_IMM(BPF_ADD, BPF_REG_3, more),				\
	BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_seq_write)

/* if (!(@reg @op 0)) return 0 */
#define RETURN_UNLESS(op, reg)							\
	BPF_JMP_IMM(op, reg, 0, 2),						\
	BPF_MOV64_IMM(BPF_REG_0, 0),						\
	BPF_EXIT_INSN()

/* Returns the program's fd, or a negative errno. @target is the id of bpf_iter_ksym(). */
static int load_program(const struct iter_layout *at, u32 target)
{
	const struct bpf_insn insns[] = {
		/* The context is { meta, ksym }, and meta begins with the seq_file. */
		BPF_LDX_MEM(BPF_DW, SEQ, BPF_REG_1, 0),
		BPF_LDX_MEM(BPF_DW, SEQ, SEQ, 0),
		BPF_LDX_MEM(BPF_DW, KSYM, BPF_REG_1, sizeof(u64)),
		RETURN_UNLESS(BPF_JNE, KSYM),
		/* Where kernel.kptr_restrict hides the addresses, write nothing. */
		BPF_LDX_MEM(BPF_W, BPF_REG_0, KSYM, at->show_value),
		RETURN_UNLESS(BPF_JNE, BPF_REG_0),

		BPF_MOV64_REG(BUF, BPF_REG_10),
		BPF_ALU64_IMM(BPF_ADD, BUF, -STACK_SIZE),
		BPF_LDX_MEM(BPF_DW, BPF_REG_0, KSYM, at->value),
		BPF_STX_MEM(BPF_DW, BUF, BPF_REG_0, offsetof(struct symbol_head, addr)),
		BPF_LDX_MEM(BPF_B, BPF_REG_0, KSYM, at->type),
		BPF_STX_MEM(BPF_B, BUF, BPF_REG_0, offsetof(struct symbol_head, type)),
		BPF_LDX_MEM(BPF_W, BPF_REG_0, KSYM, at->exported),
		BPF_STX_MEM(BPF_B, BUF, BPF_REG_0, offsetof(struct symbol_head, is_exported)),
		READ_STRING(sizeof(struct symbol_head), MODULE_NAME_LEN, at->module_name),
		RETURN_UNLESS(BPF_JSGT, BPF_REG_0),
		WRITE(sizeof(struct symbol_head)),

		READ_STRING(0, STACK_SIZE, at->name),
		RETURN_UNLESS(BPF_JSGT, BPF_REG_0),
		WRITE(0),
		BPF_MOV64_IMM(BPF_REG_0, 0),
		BPF_EXIT_INSN(),
	};
	LIBBPF_OPTS(bpf_prog_load_opts, opts, .expected_attach_type = BPF_TRACE_ITER,
		    .attach_btf_id = target);

	return bpf_prog_load(BPF_PROG_TYPE_TRACING, PROGRAM_NAME, "GPL", insns,
			     ARRAY_SIZE(insns), &opts);
}

/* Returns an fd to read the symbols from, or a negative errno. */
static int open_iterator(struct lbr_btf *vmlinux)
{
	u32 target = lbr_btf__find_func(vmlinux, "bpf_iter_ksym");
	struct iter_layout at;
	int program, link, fd;

	if (!target || !find_layout(&at, vmlinux))
		return -EOPNOTSUPP;
	program = load_program(&at, target);
	if (program < 0)
		return program;
	link = bpf_link_create(program, 0, BPF_TRACE_ITER, NULL);
	close(program);
	if (link < 0)
		return link;
	fd = bpf_iter_create(link);
	close(link);
	return fd;
}

/* Call @fn with each symbol that the iterator has written between @at and @end, which holds a 0. */
static int parse_symbols(const char *at, const char *end, lbr_kallsym_fn fn, void *arg)
{
	int err = 0;

	while (!err && at < end) {
		const struct symbol_head *head = (const void *)at;
		struct lbr_kallsym line = { .addr = head->addr, .type = head->type };

		at += sizeof(*head);
		if (at < end && *at) {
			line.module = at;
			line.type = head->is_exported ? toupper(line.type) : tolower(line.type);
			at += strlen(at);
		}
		if (++at >= end)
			return -EIO;
		line.name = at;
		line.len = strlen(at);
		at += line.len + 1;
		/* Our own program is soon freed, and another will take its address. */
		if (line.len && !(line.module && strstr(line.name, PROGRAM_NAME)))
			err = fn(&line, arg);
	}
	return err;
}

/*
 * As lbr_kallsyms__parse() of /proc/kallsyms, but where that hides the addresses, this finds no
 * symbol. It fails on an older kernel, and without the right to load BPF programs.
 */
int lbr_kallsyms__iterate(struct lbr_btf *vmlinux, lbr_kallsym_fn fn, void *arg)
{
	char *buf = calloc(1, READ_SIZE + sizeof(struct symbol_head));
	int fd = buf ? open_iterator(vmlinux) : -ENOMEM, err = min(fd, 0);

	while (!err) {
		/* The kernel ends each read with a whole symbol. */
		ssize_t got = read(fd, buf, READ_SIZE);

		if (got <= 0) {
			err = got ? -errno : 0;
			break;
		}
		buf[got] = '\0';
		err = parse_symbols(buf, buf + got, fn, arg);
	}
	if (fd >= 0)
		close(fd);
	free(buf);
	return err;
}
