// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF program copies the first bytes of what an argument points to: its pointee. For a
 * kernel function, BTF says beforehand which words to follow. For a system call, the program
 * follows every word that it can, and here the copy is cut down to the object.
 *
 * Nothing is kept unless it is known to be the call's input: a buffer that the kernel was to
 * fill holds whatever the program had there before. A payload, which the kernel only carries,
 * is kept only for an explicit --args.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/magic.h>
#include <linux/string.h>
#include "lbrsnap/util/bpf_attr.h"
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/secrets.h"
#include "pointees.h"
#include "util/string2.h"

/* Fewer letters than this may as well be a number. */
#define MIN_TEXT	4
/* A struct whose size member is 0 is of its first version, and has at least this many bytes. */
#define FIRST_VERSION_SIZE 48
#define FSCONFIG_BINARY	2

enum content {
	UNKNOWN,
	PLAIN,		/* a path, a name, an address, numbers, flags, or a struct of those */
	PAYLOAD,
	SECRET,
};

struct content_rule {
	const char	*syscall, *param;
	enum content	content;
	int		rewritten_with;	/* on this errno the kernel has overwritten it */
	u8		size;		/* of an object that has no type */
};

/* { system call, parameter }: pointers that are inputs, although they are not declared const. */
static const char *const plain_inputs[][2] = {
	{ "mount", "*" }, { "umount2", "name" }, { "set*name", "name" }, { "bind", "umyaddr" },
	{ "connect", "uservaddr" }, { "sendto", "addr" }, { "send*msg", "*msg" },
	{ "recvmsg", "msg" }, { "bpf", "uattr" }, { "clone3", "uargs" }, { "openat2", "how" },
	{ "mount_setattr", "uattr" }, { "open_tree_attr", "uattr" },
	{ "io_uring_setup", "params" }, { "setrlimit", "rlim" }, { "sched_set*", "param" },
	{ "sched_setaffinity", "user_mask_ptr" }, { "nanosleep", "rqtp" },
	{ "setitimer", "value" }, { "settimeofday", "t?" }, { "*utime*", "*times" },
	{ "timer_create", "timer_event_spec" }, { "mq_open", "u_attr" }, { "epoll_ctl", "event" },
	{ "sem*op", "tsops" }, { "setgroups", "grouplist" }, { "rt_sigprocmask", "nset" },
	{ "rt_*sigqueueinfo", "uinfo" }, { "pidfd_send_signal", "info" },
	{ "open_by_handle_at", "handle" }, { "rseq", "rseq" },
};

static const struct content_rule rules[] = {
	{ "perf_event_open", "attr_uptr", PLAIN, .rewritten_with = E2BIG },
	{ "sched_setattr", "uattr", PLAIN, .rewritten_with = E2BIG },
	{ "landlock_add_rule", "rule_attr", PLAIN, .size = 12 },
	{ "sendto", "buff", .content = PAYLOAD },
	{ "msgsnd", "msgp", .content = PAYLOAD },
	{ "init_module", "umod", .content = PAYLOAD },
	{ "request_key", "_callout_info", .content = PAYLOAD },
};

/* The type that @param points to, or 0. */
static u32 pointee_of(const struct lbr_signature *sig, const struct lbr_param *param)
{
	u32 id = param->type;
	const struct btf_type *type = lbr_btf__resolve(sig->btf, &id);

	if (!param->points)
		id = btf_is_ptr(type) ? type->type : 0;
	lbr_btf__resolve(sig->btf, &id);
	return id;
}

static bool is_char(const struct btf *btf, const struct btf_type *type)
{
	return btf_is_int(type) && !strcmp(btf__name_by_offset(btf, type->name_off), "char");
}

/* Tell the BPF program which arguments to follow: the pointers to a struct, a union or a string. */
void lbr_pointees__plan(const struct lbr_signature *sig, struct lbrsnap_point *point)
{
	for (int i = 0; i < sig->nr_params && point->nr_pointees < LBRSNAP_POINTEES; i++) {
		const struct btf_type *type =
			btf__type_by_id(sig->btf, pointee_of(sig, &sig->params[i]));
		struct lbrsnap_pointee pointee = { .word = sig->params[i].word };

		if (btf_is_composite(type) && type->size)
			pointee.size = min_t(u32, type->size, LBRSNAP_POINTEE_SIZE);
		else if (!is_char(sig->btf, type))
			continue;
		point->pointees[point->nr_pointees++] = pointee;
	}
}

/* True if parameter @index is named like a length. @index may be one past the last. */
bool lbr_param__is_length(const struct lbr_signature *sig, int index)
{
	const char *name = sig->params[index].name;

	return index < sig->nr_params && !sig->params[index].points &&
	       (strglobmatch(name, "*len") || strglobmatch(name, "*size") ||
		!strcmp(name, "count"));
}

/*
 * Is the descriptor a file of procfs, sysfs or the like? What is written there is a setting and not
 * a payload, unless the file is /proc/PID/mem or is named like a secret.
 */
static bool is_kernel_file(const struct lbrsnap_args *args)
{
	static const u64 magics[] = {
		PROC_SUPER_MAGIC, SYSFS_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
		TRACEFS_MAGIC, DEBUGFS_MAGIC, SECURITYFS_MAGIC, SELINUX_MAGIC, BINFMTFS_MAGIC,
	};
	size_t len = strnlen(args->path.names, LBRSNAP_NAME_SIZE);

	if (!strcmp(args->path.names, "mem") || lbr_secret__is_name(args->path.names, len))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		if (args->fs_magic == magics[i])
			return true;
	}
	return false;
}

/* fsconfig(fd, cmd, key, value): the value is a secret if the key says so, or was not read. */
static enum content content_of_fs_option(const struct lbrsnap_args *args)
{
	const char *key = (const char *)args->pointees[2];
	size_t len = strnlen(key, args->sizes[2]);

	if ((u32)args->words[1] == FSCONFIG_BINARY)
		return PAYLOAD;
	return !len || lbr_secret__is_name(key, len) ? SECRET : PLAIN;
}

static bool is_lock_command(u32 command)
{
	return command == F_GETLK || command == F_SETLK || command == F_SETLKW ||
	       command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

/*
 * Classify a pointer whose meaning depends on another argument, as ioctl()'s third does. Up to 8
 * bytes count as plain, since no key is so short. False for any other argument.
 */
static bool rule_by_command(const char *syscall, int index, const struct lbrsnap_args *args,
			    struct content_rule *rule)
{
	u32 command = args->words[1];

	if (!strcmp(syscall, "ioctl") && index == 2) {
		rule->size = min_t(u32, _IOC_SIZE(command), UCHAR_MAX);
		if (_IOC_DIR(command) == _IOC_WRITE && rule->size)
			rule->content = rule->size <= sizeof(u64) ? PLAIN : PAYLOAD;
	} else if (!strcmp(syscall, "fcntl") && index == 2) {
		rule->size = sizeof(struct flock);
		rule->content = is_lock_command(command) ? PLAIN : UNKNOWN;
	} else if (!strcmp(syscall, "setsockopt") && index == 3) {
		rule->content = (u32)args->words[4] <= sizeof(u64) && command != SOL_ALG ? PLAIN :
											   PAYLOAD;
	} else if (!strcmp(syscall, "fsconfig") && index == 3) {
		rule->content = content_of_fs_option(args);
	} else if (strglobmatch(syscall, "*write*") && index == 1 && is_kernel_file(args)) {
		rule->content = PLAIN;
	} else {
		return false;
	}
	return true;
}

static struct content_rule find_rule(const struct lbr_point *point, const struct lbrsnap_args *args,
				     int index, bool is_buffer)
{
	const struct lbr_param *param = &point->sig.params[index];
	const char *syscall = point->target.syscall;
	struct content_rule rule = {};

	/* Without tracefs, and for a 32-bit program, nothing is known of any argument. */
	if (!syscall || !point->sig.has_names || rule_by_command(syscall, index, args, &rule))
		return rule;
	for (size_t i = 0; param->is_pointer && i < ARRAY_SIZE(rules); i++) {
		if (strglobmatch(syscall, rules[i].syscall) &&
		    strglobmatch(param->name, rules[i].param))
			return rules[i];
	}
	for (size_t i = 0; param->is_pointer && i < ARRAY_SIZE(plain_inputs); i++) {
		if (strglobmatch(syscall, plain_inputs[i][0]) &&
		    strglobmatch(param->name, plain_inputs[i][1]))
			return (struct content_rule){ .content = PLAIN };
	}
	if (param->is_const)
		rule.content = is_buffer || param->is_untyped ? PAYLOAD : PLAIN;
	return rule;
}

static void limit(struct lbr_pointee *p, u64 size)
{
	p->is_cut = size > p->size;
	p->size = min_t(u64, p->size, size);
}

/*
 * The size of the program's struct. An extensible one, such as perf_event_attr or sched_attr, has
 * it in a member "size", and may be smaller than the kernel's type.
 */
static u32 declared_size(const struct btf *btf, const struct btf_type *type,
			 const struct lbr_pointee *p)
{
	for (int i = 0; btf_is_struct(type) && i < min_t(int, btf_vlen(type), 2); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		u32 offset = btf_member_bit_offset(type, i) / 8, size;

		if (strcmp(btf__name_by_offset(btf, member->name_off), "size") ||
		    btf__resolve_size(btf, member->type) != sizeof(size) ||
		    offset + sizeof(size) > p->size)
			continue;
		memcpy(&size, p->data + offset, sizeof(size));
		size = size ? max_t(size_t, size, offset + sizeof(size)) : FIRST_VERSION_SIZE;
		return min(size, type->size);
	}
	return type->size;
}

/* A void pointer may point to text, such as the options of mount(). */
static bool looks_like_text(const struct lbr_pointee *p)
{
	size_t len = 0;

	while (len < p->size && isprint(p->data[len]) && isascii(p->data[len]))
		len++;
	return len >= MIN_TEXT && (len == p->size || !p->data[len]);
}

static bool may_keep(const struct lbr_point *point, enum content content)
{
	return content == PLAIN || (content != UNKNOWN && point->keeps_payloads);
}

/* For a system call, the BPF program copied all that it could. Cut that down to the object. */
static struct lbr_pointee find_in_user(const struct lbr_point *point,
				       const struct lbrsnap_args *args, int index)
{
	const struct lbr_signature *sig = &point->sig;
	const struct lbr_param *param = &sig->params[index];
	struct lbr_pointee p = {
		.type = pointee_of(sig, param), .data = args->pointees[index],
		.size = args->sizes[index],
	};
	const struct btf_type *type = btf__type_by_id(sig->btf, p.type);
	bool is_struct = btf_is_composite(type) && type->size;
	bool has_length = lbr_param__is_length(sig, index + 1);
	struct content_rule rule = find_rule(point, args, index, has_length && !is_struct);

	if (p.size && rule.content == SECRET && !point->keeps_payloads)
		return (struct lbr_pointee){ .shape = LBR_SHAPE_SECRET };
	if (!p.size || !may_keep(point, rule.content) ||
	    (rule.rewritten_with && (s64)args->words[LBRSNAP_WORDS] == -rule.rewritten_with))
		return (struct lbr_pointee){};

	if (is_struct) {
		p.shape = LBR_SHAPE_STRUCT;
		/* The length after a struct is its size, except for vlen, which is a count. */
		limit(&p, has_length && !strglobmatch(param[1].name, "*vlen") ?
			  (u32)args->words[index + 1] : declared_size(sig->btf, type, &p));
		if (btf_is_union(type) && !strcmp(point->target.syscall, "bpf"))
			p.type = lbr_bpf_attr__member(sig->btf, type, args->words[0]);
	} else if (has_length) {
		p.shape = LBR_SHAPE_BUFFER;
		limit(&p, (u32)args->words[index + 1]);
	} else if (!rule.size &&
		   (is_char(sig->btf, type) || (param->is_untyped && looks_like_text(&p)))) {
		p.shape = LBR_SHAPE_STRING;
		limit(&p, strnlen((const char *)p.data, p.size) + 1);
	} else if (rule.size || !param->is_untyped) {
		p.shape = LBR_SHAPE_NUMBER;
		limit(&p, rule.size ?: btf_is_int(type) ? type->size : sizeof(long));
	}
	if (p.shape == LBR_SHAPE_STRUCT && !p.type)
		p.shape = LBR_SHAPE_NUMBER;
	return p.shape ? p : (struct lbr_pointee){};
}

/*
 * Classify what a kernel function's argument points to. A buffer, or anything in user memory, is
 * known to be an input only if it is const.
 */
static enum content content_in_kernel(const struct lbr_signature *sig, int index, u64 addr,
				      bool is_struct)
{
	bool is_buffer = !is_struct && lbr_param__is_length(sig, index + 1);
	const char *name = sig->params[index].name;

	if (!sig->params[index].is_const &&
	    (is_buffer || (s64)addr >= 0 || (!is_struct && strglobmatch(name, "*buf*"))))
		return UNKNOWN;
	if (is_buffer || (!is_struct && lbr_secret__is_name(name, strlen(name))))
		return PAYLOAD;
	return PLAIN;
}

/* What may be kept of the memory that argument @index points to. Its shape is 0 if nothing may. */
struct lbr_pointee lbr_pointee__find(const struct lbr_point *point, const struct lbrsnap_args *args,
				     int index)
{
	const struct lbrsnap_point *plan = &point->constants;
	const struct lbr_signature *sig = &point->sig;
	u8 word = sig->params[index].word;

	if (sig->from_regs)
		return find_in_user(point, args, index);
	for (int n = 0; n < plan->nr_pointees; n++) {
		bool is_struct = plan->pointees[n].size;

		if (plan->pointees[n].word != word || !args->sizes[n] ||
		    !may_keep(point, content_in_kernel(sig, index, args->words[word], is_struct)))
			continue;
		return (struct lbr_pointee){
			.shape = is_struct ? LBR_SHAPE_STRUCT : LBR_SHAPE_STRING,
			.type = pointee_of(sig, &sig->params[index]),
			.data = args->pointees[n], .size = args->sizes[n],
			.is_cut = args->sizes[n] == LBRSNAP_POINTEE_SIZE,
		};
	}
	return (struct lbr_pointee){};
}
