// SPDX-License-Identifier: GPL-2.0
/*
 * What a user can change: a sysctl, a resource limit, a capability or a security
 * module's policy. Often it is not the deciding jump that tests it, but one shortly
 * before, as in "if (!sysctl_protect) return 0;". So all the conditionals that the
 * path has in the check's own function count, and those others are marked.
 */
#include <sys/resource.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/code/patterns.h"
#include "route.h"
#include "values.h"

/* In instructions. A test that is further back is seldom about the same thing. */
#define MAX_WAY_BACK 32

#define NAME(constant) [constant] = #constant

static const char *const capabilities[] = {
	NAME(CAP_CHOWN), NAME(CAP_DAC_OVERRIDE), NAME(CAP_DAC_READ_SEARCH), NAME(CAP_FOWNER),
	NAME(CAP_FSETID), NAME(CAP_KILL), NAME(CAP_SETGID), NAME(CAP_SETUID), NAME(CAP_SETPCAP),
	NAME(CAP_LINUX_IMMUTABLE), NAME(CAP_NET_BIND_SERVICE), NAME(CAP_NET_BROADCAST),
	NAME(CAP_NET_ADMIN), NAME(CAP_NET_RAW), NAME(CAP_IPC_LOCK), NAME(CAP_IPC_OWNER),
	NAME(CAP_SYS_MODULE), NAME(CAP_SYS_RAWIO), NAME(CAP_SYS_CHROOT), NAME(CAP_SYS_PTRACE),
	NAME(CAP_SYS_PACCT), NAME(CAP_SYS_ADMIN), NAME(CAP_SYS_BOOT), NAME(CAP_SYS_NICE),
	NAME(CAP_SYS_RESOURCE), NAME(CAP_SYS_TIME), NAME(CAP_SYS_TTY_CONFIG), NAME(CAP_MKNOD),
	NAME(CAP_LEASE), NAME(CAP_AUDIT_WRITE), NAME(CAP_AUDIT_CONTROL), NAME(CAP_SETFCAP),
	NAME(CAP_MAC_OVERRIDE), NAME(CAP_MAC_ADMIN), NAME(CAP_SYSLOG), NAME(CAP_WAKE_ALARM),
	NAME(CAP_BLOCK_SUSPEND), NAME(CAP_AUDIT_READ), NAME(CAP_PERFMON), NAME(CAP_BPF),
	NAME(CAP_CHECKPOINT_RESTORE),
};

static const char *const limits[] = {
	NAME(RLIMIT_CPU), NAME(RLIMIT_FSIZE), NAME(RLIMIT_DATA), NAME(RLIMIT_STACK),
	NAME(RLIMIT_CORE), NAME(RLIMIT_RSS), NAME(RLIMIT_NPROC), NAME(RLIMIT_NOFILE),
	NAME(RLIMIT_MEMLOCK), NAME(RLIMIT_AS), NAME(RLIMIT_LOCKS), NAME(RLIMIT_SIGPENDING),
	NAME(RLIMIT_MSGQUEUE), NAME(RLIMIT_NICE), NAME(RLIMIT_RTPRIO), NAME(RLIMIT_RTTIME),
};

struct finder {
	struct lbr_grounds		*grounds;
	const struct lbr_case		*c;
	const struct lbr_snapshot	*snap;
	const struct lbr_check		*check;
};

/* NULL if it is there already, or there is no room. */
static struct lbr_knob *add_knob(struct lbr_grounds *grounds, enum lbr_knob_kind kind,
				 const char *name, bool decides)
{
	struct lbr_knob *knob = &grounds->knobs[grounds->nr_knobs];

	for (int i = 0; i < grounds->nr_knobs; i++) {
		if (!strcmp(grounds->knobs[i].name, name))
			return NULL;
	}
	if (grounds->nr_knobs == LBR_MAX_KNOBS)
		return NULL;
	grounds->nr_knobs++;
	*knob = (struct lbr_knob){ .kind = kind, .decides = decides };
	scnprintf(knob->name, sizeof(knob->name), "%s", name);
	return knob;
}

static void add_sysctl(const struct finder *f, const struct lbr_sysctl *sysctl,
		       enum lbr_namespace kind, bool decides)
{
	struct lbr_knob *knob = add_knob(f->grounds, LBR_KNOB_SYSCTL, sysctl->name, decides);

	if (!knob)
		return;
	knob->lives_in = kind;
	knob->sysctl = sysctl;
}

static const struct lbr_inlines *lines_of(const struct finder *f, struct lbr_cfg *cfg, u64 addr)
{
	return lbr_lines__at(f->c->lines, lbr_cfg__part(cfg, addr), addr);
}

static bool names_member(const struct finder *f, struct lbr_cfg *cfg, u32 idx, const char *member)
{
	const struct lbr_inlines *chain = lines_of(f, cfg, cfg->insns[idx].addr);
	char text[LBR_MAX_TEXT];

	for (int i = 0; i < chain->nr; i++) {
		if (lbr_inline__statement(&chain->at[i], f->c->lines, text) &&
		    lbr_text__has_member(text, member))
			return true;
	}
	return false;
}

/* Any struct may have a member at that offset, so the source must name the sysctl's too. */
static void add_member_at(const struct finder *f, struct lbr_cfg *cfg, u32 idx, bool decides)
{
	const struct lbr_op *op = lbr_cfg__op(cfg, idx);
	const struct lbr_operand *memory = op->src.kind == LBR_OPERAND_MEM ? &op->src : &op->dst;

	if (memory->kind != LBR_OPERAND_MEM || lbr_op__takes_address(op))
		return;
	for (int kind = LBR_NAMESPACE_NET; kind < LBR_NAMESPACE__NR; kind++) {
		const struct lbr_sysctl *sysctl = lbr_recording__sysctl(
			f->c->lines->recording, lbr_namespace__member(kind, memory->num));

		if (sysctl && names_member(f, cfg, idx, sysctl->member))
			add_sysctl(f, sysctl, kind, decides);
	}
}

static void add_sysctl_at(const struct finder *f, struct lbr_cfg *cfg, u32 idx, bool decides)
{
	const struct lbr_sysctl *sysctl;

	if (idx == LBR_NO_INSN)
		return;
	sysctl = lbr_recording__sysctl(f->c->lines->recording,
				       lbr_x86__global(lbr_cfg__bytes(cfg, idx),
						       cfg->insns[idx].len, cfg->insns[idx].addr));
	if (sysctl)
		add_sysctl(f, sysctl, LBR_NAMESPACE_NONE, decides);
	else
		add_member_at(f, cfg, idx, decides);
}

static void add_sysctls(const struct finder *f, struct lbr_cfg *cfg, u32 idx, bool decides)
{
	u32 compare = lbr_cfg__compare(cfg, idx);
	const struct lbr_op *op = compare == LBR_NO_INSN ? NULL : lbr_cfg__op(cfg, compare);

	if (!op)
		return;
	add_sysctl_at(f, cfg, compare, decides);
	add_sysctl_at(f, cfg, lbr_cfg__writer(cfg, compare, &op->dst), decides);
	add_sysctl_at(f, cfg, lbr_cfg__writer(cfg, compare, &op->src), decides);
}

/* Mostly it is a constant. If a caller passed it, only a replay tells. -1 if it is not known. */
static s64 argument_of(const struct finder *f, struct lbr_cfg *cfg, u32 call, int argument)
{
	struct lbr_entry *entry = malloc(sizeof(*entry));
	struct lbr_known *m = malloc(sizeof(*m));
	s64 number = -1;

	for (int replays = 0; entry && m && number < 0 && replays < 2; replays++) {
		if (!replays)
			lbr_entry__blank(entry, &f->c->lines->recording->text);
		else if (!lbr_entry__replay(entry, f->c, f->check, f->snap) || entry->is_indirect)
			break;
		if (lbr_entry__run_to(entry, cfg, call, m) &&
		    lbr_word__has(m->regs[lbr_x86__arg_reg(argument)], sizeof(u32)))
			number = (u32)m->regs[lbr_x86__arg_reg(argument)].num;
	}
	free(entry);
	free(m);
	return number;
}

static void name_userns(const struct finder *f, struct lbr_cfg *cfg, u32 call,
			const struct lbr_capability_test *test, struct lbr_knob *knob)
{
	const struct lbr_inlines *chain = lines_of(f, cfg, cfg->insns[call].addr);
	const char *passed = NULL;
	char text[LBR_MAX_TEXT];
	size_t len;

	knob->userns = test->userns;
	if (test->userns == LBR_USERNS_PASSED && chain->nr &&
	    lbr_inline__statement(&chain->at[chain->nr - 1], f->c->lines, text))
		passed = lbr_text__argument(text, test->name, test->argument - 1, &len);
	if (passed && strstarts(passed, "&init_user_ns,"))
		knob->userns = LBR_USERNS_INITIAL;
	else if (passed && len < sizeof(knob->passed))
		scnprintf(knob->passed, sizeof(knob->passed), "%.*s", (int)len, passed);
}

/* That call has answered "no". */
static void add_refusal(const struct finder *f, struct lbr_cfg *cfg, u32 call, bool decides)
{
	const struct lbr_capability_test *test =
		lbr_capability_test__of(lbr_case__callee(f->c, cfg, call));
	struct lbr_knob *knob = NULL;
	s64 number;

	if (!test)
		return;
	number = argument_of(f, cfg, call, test->argument);
	if (number >= 0 && number < (s64)ARRAY_SIZE(capabilities))
		knob = add_knob(f->grounds, LBR_KNOB_CAPABILITY, capabilities[number], decides);
	if (!knob)
		return;
	name_userns(f, cfg, call, test, knob);
	knob->number = number;
}

static void add_capability(const struct finder *f, struct lbr_cfg *cfg, u32 idx, bool taken,
			   bool decides)
{
	if (lbr_cc__means_equal(lbr_cfg__condition(cfg, idx), taken))
		add_refusal(f, cfg, lbr_cfg__tested_call(cfg, idx), decides);
}

/* As in "rlimit(NAME)" or "rlim[NAME]". In "resource == NAME", it is only a number. */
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

static void add_limits_in(const struct finder *f, const char *text)
{
	const struct lbr_piece *saved = lbr_saved__find(f->snap, LBR_PIECE_RLIMITS);

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct lbr_knob *knob = NULL;
		u64 soft;

		if (fetches_limit(text, limits[i]))
			knob = add_knob(f->grounds, LBR_KNOB_RLIMIT, limits[i], true);
		if (!knob || !saved || (i + 1) * 2 * sizeof(soft) > saved->size)
			continue;
		soft = saved->data[2 * i];
		if (soft == RLIM_INFINITY)
			scnprintf(knob->value, sizeof(knob->value), "unlimited");
		else
			scnprintf(knob->value, sizeof(knob->value), "%llu",
				  (unsigned long long)soft);
	}
}

/* Where @addr is in the check's own function of the source, or NULL if it is in another. */
static const struct lbr_inline *own_line(const struct finder *f, struct lbr_cfg *cfg, u64 addr)
{
	const struct lbr_inlines *chain = lines_of(f, cfg, addr);

	for (int i = 0; i < chain->nr; i++) {
		if (chain->at[i].die.addr == f->check->place.at.die.addr)
			return &chain->at[i];
	}
	return NULL;
}

/* A limit is named in the check, or on the line that fetched what the check compares. */
static void add_limits(const struct finder *f)
{
	const struct lbr_place *place = &f->check->place;
	const struct lbr_source_file *file = lbr_place__source(place, f->c->lines);
	char text[LBR_MAX_TEXT];

	if (!file)
		return;
	lbr_place__operands(place, f->c->lines, text);
	add_limits_in(f, text);
	for (int i = 0; i < place->site.nr_inputs; i++) {
		const struct lbr_inline *at = own_line(f, place->site.cfg, place->site.inputs[i]);

		if (at && at->file && !strcmp(at->file, place->at.file))
			add_limits_in(f, lbr_source_file__line(file, at->line));
	}
}

/* The conditional at @idx ran before the check, and went that way. */
static void add_passed(const struct finder *f, u32 idx, bool taken)
{
	const struct lbr_place *place = &f->check->place;
	const struct lbr_source_file *file = lbr_place__source(place, f->c->lines);
	struct lbr_cfg *cfg = place->site.cfg;
	const struct lbr_inline *at = own_line(f, cfg, cfg->insns[idx].addr);
	int first = place->at.line, last = first;
	bool decides;

	if (place->at.file && !at)
		return;
	if (file)
		lbr_source_file__statement(file, place->at.line, &first, &last);
	decides = at && at->line >= first && at->line <= last;
	add_capability(f, cfg, idx, taken, decides);
	add_sysctls(f, cfg, idx, decides);
}

static void add_earlier_on_path(const struct finder *f)
{
	const struct lbr_step *steps = f->c->verdict->path.steps.at;

	for (s32 i = f->check->step - 1; i >= 0 && steps[i].depth >= steps[f->check->step].depth;
	     i--) {
		const struct lbr_step *step = &steps[i];

		if (step->depth == steps[f->check->step].depth &&
		    step->cfg == f->check->place.site.cfg && step->certain &&
		    lbr_step__insn(step)->flow == LBR_FLOW_JCC)
			add_passed(f, step->idx, step->taken);
	}
}

/* Where only one way leads to the check, it needs no record to tell what ran before. */
static void add_earlier_in_code(const struct finder *f)
{
	struct lbr_cfg *cfg = f->check->place.site.cfg;
	u32 idx = f->check->place.site.idx;

	for (int left = MAX_WAY_BACK; left; left--) {
		u32 before = lbr_cfg__sole_predecessor(cfg, idx);

		if (before == LBR_NO_INSN)
			return;
		if (cfg->insns[before].flow == LBR_FLOW_JCC)
			add_passed(f, before, cfg->insns[before].jump == idx);
		idx = before;
	}
}

/* Each module has a folder of its own, and the kernel calls it from a function security_*(). */
static void add_module(struct lbr_grounds *grounds, const struct lbr_case *c)
{
	const char *file = c->placed->headline.at.file;
	const struct lbr_text *text = &c->lines->recording->text;
	bool is_hooked = strstarts(c->evidence->target->name, "security_");
	char name[LBR_MAX_NAME];

	if (c->placed->kind < LBR_AMBIGUOUS || !file || !strstarts(file, "security/"))
		return;
	file += strlen("security/");
	for (u32 i = 0; i < c->evidence->nr_chain; i++) {
		const struct lbr_func *func = lbr_text__find(text, c->evidence->chain[i] - 1);

		is_hooked |= func && strstarts(func->name, "security_");
	}
	lbr_array__for_each(&c->verdict->path.steps, step)
		is_hooked |= strstarts(step->cfg->func->name, "security_");
	lbr_array__for_each(&c->placed->candidates, place) {
		if (!place->at.file || strncmp(place->at.file, c->placed->headline.at.file,
					       strlen("security/") + strcspn(file, "/")))
			return;
	}
	scnprintf(name, sizeof(name), "%.*s", (int)strcspn(file, "/"), file);
	if (is_hooked && strchr(file, '/'))
		add_knob(grounds, LBR_KNOB_LSM, name, true);
}

void lbr_grounds__find_knobs(struct lbr_grounds *grounds, const struct lbr_case *c,
			     const struct lbr_snapshot *snap)
{
	const struct lbr_check headline = { c->placed->headline, c->verdict->step };
	struct finder f = { grounds, c, snap, &headline };

	add_module(grounds, c);
	/* A test that has no jump is not among the checks. Its call stands for it. */
	if (c->verdict->confidence.route == LBR_ROUTE_CALLEE_RESULT && headline.place.site.is_call)
		add_refusal(&f, headline.place.site.cfg, headline.place.site.idx, true);
	for (int i = grounds->checks.nr; i--;) {
		const struct lbr_site *site = &grounds->checks.at[i].place.site;

		f.check = &grounds->checks.at[i];
		if (site->taken >= 0)
			add_capability(&f, site->cfg, site->idx, site->taken, true);
		add_sysctls(&f, site->cfg, site->idx, true);
		for (int input = 0; input < site->nr_inputs; input++)
			add_sysctl_at(&f, site->cfg, lbr_cfg__index(site->cfg, site->inputs[input]),
				      true);
		add_limits(&f);
	}
	for (int i = grounds->checks.nr; i--;) {
		f.check = &grounds->checks.at[i];
		add_earlier_on_path(&f);
		add_earlier_in_code(&f);
	}
}

/*
 * The knobs were found as for any snapshot with that path. Fit them to @snap's namespaces, and
 * to what the recording has said of a sysctl since.
 */
void lbr_grounds__localize(struct lbr_grounds *grounds, const struct lbr_snapshot *snap)
{
	const struct lbr_piece *piece = lbr_saved__find(snap, LBR_PIECE_NAMESPACES);
	struct lbr_namespaces namespaces = {};

	if (piece && piece->size >= sizeof(namespaces))
		memcpy(&namespaces, piece->data, sizeof(namespaces));
	for (int i = 0; i < grounds->nr_knobs; i++) {
		struct lbr_knob *knob = &grounds->knobs[i];

		if (knob->sysctl && !(knob->lives_in && (namespaces.foreign & 1 << knob->lives_in)))
			scnprintf(knob->value, sizeof(knob->value), "%s", knob->sysctl->value);
		if (knob->kind == LBR_KNOB_CAPABILITY)
			knob->is_held_nested = namespaces.nested_caps >> knob->number & 1;
	}
}
