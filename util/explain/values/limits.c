// SPDX-License-Identifier: GPL-2.0
/* Which sysctl, resource limit or file of a cgroup an instruction reads. */
#include <sys/resource.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "knob_search.h"
#include "arg_replay.h"
#include "slice.h"

#define NAME(constant) [constant] = #constant
/* A soft limit and a hard one. */
#define RLIMIT_SIZE (2 * sizeof(u64))
/* Both members lie well past these in any kernel. So most reports need not load the BTF. */
#define MIN_RLIM_OFFSET		0x100
#define MIN_SIGNAL_OFFSET	0x200

static const char *const limits[] = {
	NAME(RLIMIT_CPU), NAME(RLIMIT_FSIZE), NAME(RLIMIT_DATA), NAME(RLIMIT_STACK),
	NAME(RLIMIT_CORE), NAME(RLIMIT_RSS), NAME(RLIMIT_NPROC), NAME(RLIMIT_NOFILE),
	NAME(RLIMIT_MEMLOCK), NAME(RLIMIT_AS), NAME(RLIMIT_LOCKS), NAME(RLIMIT_SIGPENDING),
	NAME(RLIMIT_MSGQUEUE), NAME(RLIMIT_NICE), NAME(RLIMIT_RTPRIO), NAME(RLIMIT_RTTIME),
};

static const struct lbr_sysctl *sysctl_at(const struct lbr_knob_search *ks, u64 key)
{
	return lbr_recording__sysctl(ks->c->lines->recording, key);
}

static void add_sysctl(const struct lbr_knob_search *ks, const struct lbr_sysctl *sysctl,
		       enum lbr_namespace kind)
{
	struct lbr_knob *knob =
		sysctl ? lbr_knob_search__add(ks, LBR_KNOB_SYSCTL, sysctl->name) : NULL;

	if (!knob)
		return;
	knob->lives_in = kind;
	knob->sysctl = sysctl;
}

static bool has_source(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_inlines *chain = lbr_knob_search__lines(ks, cfg, idx);

	return chain->nr && lbr_lines__has_c_source(ks->c->lines, chain);
}

static bool names_member(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx,
			 const char *member)
{
	const struct lbr_inlines *chain = lbr_knob_search__lines(ks, cfg, idx);
	char text[LBR_MAX_TEXT];

	for (int i = 0; i < chain->nr; i++) {
		if (lbr_inline__statement(&chain->at[i], ks->c->lines, text) &&
		    lbr_text__has_member(text, member))
			return true;
	}
	return false;
}

/* NULL unless the instruction at @idx is a plain load. */
static const struct lbr_operand *load_at(struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);

	return lbr_op__is_move(op) ? lbr_op__loaded(op) : NULL;
}

/* Outside network code, a load at the offset of sk->sk_net may as well be of dentry->d_inode. */
static bool is_network_code(const struct lbr_func *func)
{
	static const char *const prefixes[] = {
		"inet", "ip_", "ip4", "ip6", "ipv", "tcp_", "udp", "icmp", "fib", "sock_", "sk_",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (strstarts(func->name + strspn(func->name, "_"), prefixes[i]))
			return true;
	}
	return false;
}

/* Is @reg what sock_net() or dev_net() gives, by the offset that it was loaded from? */
static bool holds_network(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx, u8 reg)
{
	u32 def = is_network_code(cfg->func) ? lbr_cfg__sole_def(cfg, idx, reg) : LBR_NO_INSN;
	const struct lbr_operand *from = def == LBR_NO_INSN ? NULL : load_at(cfg, def);

	if (!from || from->kind != LBR_OPERAND_MEM || from->index != LBR_NO_REG || from->num <= 0)
		return false;
	return from->num == lbr_case__offset(ks->c, LBR_OFFSET_SOCKET_NET) ||
	       from->num == lbr_case__offset(ks->c, LBR_OFFSET_DEVICE_NET);
}

/*
 * Adds a per-namespace sysctl, such as "net->ipv4.sysctl_x", by its offset. Any struct may have a
 * member there, so the source must name it; without source, the base must be a struct net.
 */
static void add_member(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx,
		       const struct lbr_operand *memory)
{
	for (int kind = LBR_NAMESPACE_NET; kind <= LBR_NAMESPACE_IPC; kind++) {
		const struct lbr_sysctl *sysctl =
			sysctl_at(ks, lbr_namespace__member(kind, memory->num));

		if (!sysctl)
			continue;
		if (has_source(ks, cfg, idx) ?
			    names_member(ks, cfg, idx, sysctl->member) :
			    kind == LBR_NAMESPACE_NET && holds_network(ks, cfg, idx, memory->reg))
			add_sysctl(ks, sysctl, kind);
	}
}

/*
 * Adds a per-device sysctl by its offset. To confirm it, an IPv4 load must be inlined from
 * ipv4_devconf_get(), and the source of an IPv6 one must read like "idev->cnf.forwarding".
 */
static void add_device_sysctl(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx,
			      u32 offset)
{
	const struct lbr_sysctl *ipv4 =
		sysctl_at(ks, lbr_namespace__member(LBR_DEVICE_IPV4, offset));
	const struct lbr_sysctl *ipv6 =
		sysctl_at(ks, lbr_namespace__member(LBR_DEVICE_IPV6, offset));
	const struct lbr_inlines *chain = ipv4 ? lbr_knob_search__lines(ks, cfg, idx) : NULL;

	for (int i = 0; chain && i < chain->nr; i++) {
		if (chain->at[i].function && !strcmp(chain->at[i].function, "ipv4_devconf_get"))
			add_sysctl(ks, ipv4, LBR_DEVICE_IPV4);
	}
	if (ipv6 && names_member(ks, cfg, idx, "cnf") && names_member(ks, cfg, idx, ipv6->member))
		add_sysctl(ks, ipv6, LBR_DEVICE_IPV6);
}

/* The file "cgroup.max.depth" is the member "max_depth" of struct cgroup. */
static void add_cgroup_file(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx,
			    s64 offset)
{
	if (!strstarts(cfg->func->name, "cgroup_"))
		return;
	for (int which = LBR_OFFSET_MAX_DESCENDANTS; which <= LBR_OFFSET_MAX_DEPTH; which++) {
		const char *member = lbr_offset__member(which).name;
		char name[LBR_MAX_NAME];

		scnprintf(name, sizeof(name), "cgroup.%s", member);
		strreplace(name, '_', '.');
		if (offset == lbr_case__offset(ks->c, which) && names_member(ks, cfg, idx, member))
			lbr_knob_search__add(ks, LBR_KNOB_CGROUP, name);
	}
}

/* Only the caller's limits were saved, so without @is_own the knob has no value. */
static void add_rlimit(const struct lbr_knob_search *ks, size_t resource, bool is_own)
{
	const struct lbr_piece *saved = lbr_saved__find(ks->snap, LBR_PIECE_RLIMITS);
	bool is_known = is_own && saved && (resource + 1) * RLIMIT_SIZE <= saved->size;
	u64 soft = is_known ? saved->data[2 * resource] : 0;
	struct lbr_knob *knob;

	if (soft == RLIM_INFINITY && ks->is_tentative)
		return;
	knob = lbr_knob_search__add(ks, LBR_KNOB_RLIMIT, limits[resource]);
	if (knob && soft == RLIM_INFINITY)
		scnprintf(knob->value, sizeof(knob->value), "unlimited");
	else if (knob && is_known)
		scnprintf(knob->value, sizeof(knob->value), "%llu", (unsigned long long)soft);
}

static u64 global_at(struct lbr_cfg *cfg, u32 idx)
{
	return lbr_x86__global(lbr_cfg__bytes(cfg, idx), cfg->insns[idx].len, cfg->insns[idx].addr);
}

/* A system call that acts on a process takes 0 for the caller. */
static bool is_about_caller(const struct lbr_snapshot *snap)
{
	return snap->args &&
	       (strstarts(snap->args, "pid=0,") || strstarts(snap->args, "which=0, who=0,"));
}

/* Does @reg hold "current"? It does if it was loaded from a per-CPU variable. */
static bool holds_current(struct lbr_cfg *cfg, u32 idx, u8 reg)
{
	struct lbr_slice copied;
	bool holds = lbr_slice__of_copy(&copied, cfg, idx, reg);

	for (int i = 0; holds && i < copied.nr; i++) {
		const struct lbr_operand *task = load_at(cfg, copied.defs[i]);

		holds = task && task->kind == LBR_OPERAND_OPAQUE &&
			!global_at(cfg, copied.defs[i]);
	}
	return holds;
}

/* "task->signal->rlim[resource].rlim_cur" is told by its two offsets, and needs no source. */
static void add_rlimit_at(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx,
			  const struct lbr_operand *memory)
{
	struct lbr_slice copied;
	bool is_own = true;
	u64 within;
	s64 rlim;

	if (!lbr_slice__of_copy(&copied, cfg, idx, memory->reg))
		return;
	for (int i = 0; i < copied.nr; i++) {
		const struct lbr_operand *signal = load_at(cfg, copied.defs[i]);

		if (!signal || signal->kind != LBR_OPERAND_MEM || signal->num < MIN_SIGNAL_OFFSET ||
		    signal->num != lbr_case__offset(ks->c, LBR_OFFSET_SIGNAL))
			return;
		is_own &= holds_current(cfg, copied.defs[i], signal->reg);
	}
	rlim = lbr_case__offset(ks->c, LBR_OFFSET_RLIM);
	within = memory->num - rlim;
	if (rlim >= 0 && !(within % RLIMIT_SIZE) && within / RLIMIT_SIZE < ARRAY_SIZE(limits))
		add_rlimit(ks, within / RLIMIT_SIZE, is_own || is_about_caller(ks->snap));
}

/* Add the knob that the instruction at @idx reads, if any. @idx may be LBR_NO_INSN. */
void lbr_knob_search__add_loaded(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 idx)
{
	const struct lbr_operand *memory =
		idx == LBR_NO_INSN ? NULL : lbr_op__loaded(lbr_cfg__op(cfg, idx));

	if (!memory)
		return;
	if (memory->kind != LBR_OPERAND_MEM) {
		add_sysctl(ks, sysctl_at(ks, global_at(cfg, idx)), LBR_NAMESPACE_NONE);
		return;
	}
	add_member(ks, cfg, idx, memory);
	if (memory->index != LBR_NO_REG)
		return;
	add_device_sysctl(ks, cfg, idx, memory->num);
	add_cgroup_file(ks, cfg, idx, memory->num);
	if (memory->size >= sizeof(u32) && memory->num >= MIN_RLIM_OFFSET)
		add_rlimit_at(ks, cfg, idx, memory);
}

/*
 * The call at @call returned 0. If it is "inc_ucount(ns, uid, type)", adds the sysctl for
 * "ns->ucount_max[type]", such as user.max_user_namespaces, and returns true.
 */
bool lbr_knob_search__add_ucount(const struct lbr_knob_search *ks, struct lbr_cfg *cfg, u32 call)
{
	const struct lbr_func *callee = lbr_case__callee(ks->c, cfg, call);
	s64 type;

	if (!callee || strcmp(callee->name, LBR_UCOUNT_FUNCTION))
		return false;
	type = lbr_check__argument(ks->check, ks->c, ks->snap, cfg, call, 2);
	if (type >= 0)
		add_sysctl(ks, sysctl_at(ks, lbr_namespace__member(LBR_NAMESPACE_USER, type)),
			   LBR_NAMESPACE_USER);
	return true;
}

/* True for "rlimit(NAME)" or "rlim[NAME]". In "resource == NAME", the name is only a number. */
static bool fetches_limit(const char *text, const char *name)
{
	for (const char *at = text; (at = strstr(at, name)); at++) {
		const char *before = at;

		while (before > text && before[-1] == ' ')
			before--;
		if (before > text && strchr("([,", before[-1]))
			return true;
	}
	return false;
}

static void add_limits_in(const struct lbr_knob_search *ks, const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		if (fetches_limit(text, limits[i]))
			add_rlimit(ks, i, true);
	}
}

/* Adds each RLIMIT_* named in the check's source, or on a line that fetched one of its operands. */
void lbr_knob_search__add_named_limits(const struct lbr_knob_search *ks)
{
	const struct lbr_place *place = &ks->check->place;
	const struct lbr_source_file *file = lbr_place__source(place, ks->c->lines);
	char text[LBR_MAX_TEXT];

	if (!file)
		return;
	lbr_place__operands(place, ks->c->lines, text);
	add_limits_in(ks, text);
	for (int i = 0; i < place->site.nr_inputs; i++) {
		const struct lbr_inline *at =
			lbr_place__own_line(place, ks->c->lines, place->site.inputs[i]);

		if (at && at->file && !strcmp(at->file, place->at.file))
			add_limits_in(ks, lbr_source_file__line(file, at->line));
	}
}
