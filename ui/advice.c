// SPDX-License-Identifier: GPL-2.0
/*
 * The "next:" line below a verdict that is not exact, and advice for when nothing was recorded.
 *
 * The next step is the user's own command line with one option added, quoted so that it can be
 * pasted. An option is only offered if the recording was made without it, so following the advice
 * cannot loop.
 */
#include <linux/kernel.h>
#include <linux/string.h>
#include "lbrsnap/util/secrets.h"
#include "advice.h"

/* Room for FUNCTION@MODULE, with any name that the kernel allows. */
#define MAX_TARGET_LEN 1100

/* What to add to the command line, as in "--also array_map_alloc_check". */
struct next_step {
	const char	*option;
	char		function[MAX_TARGET_LEN];	/* empty for none */
};

static void name_function(struct next_step *step, const char *name, const char *module)
{
	scnprintf(step->function, sizeof(step->function), "%s%s%s", name, module ? "@" : "",
		  module ?: "");
}

static void name_target(struct next_step *step, const struct lbr_explanation *expl)
{
	const struct lbr_target *target = expl->example.target;
	const struct lbr_func *func = lbr_text__find(&expl->input->recording.text, target->addr);

	if (target->syscall)
		scnprintf(step->function, sizeof(step->function), "syscall:%s", target->syscall);
	else
		name_function(step, target->name, func ? func->module : NULL);
}

/* How many words of the saved command line come before "--": the options and targets. */
static size_t count_option_words(const struct lbr_recording *rec)
{
	size_t nr = 0;

	while (nr < rec->words.nr && strcmp(rec->words.at[nr], "--"))
		nr++;
	return nr;
}

static bool has_word(const struct lbr_recording *rec, const char *word)
{
	for (size_t i = 0; i < count_option_words(rec); i++) {
		if (!strcmp(rec->words.at[i], word))
			return true;
	}
	return false;
}

/* The offset in @word of the short option @letter, or 0. It may follow flags, as in "-ajcond". */
static size_t find_short_option(const char *word, char letter)
{
	size_t at = word[0] == '-' ? 1 + strspn(word + 1, "aqvf") : 0;

	return at && word[at] == letter ? at : 0;
}

/* Is @word that option? A long one may be shortened to @least characters. */
static bool is_option(const char *word, const char *option, size_t least)
{
	size_t len = strcspn(word, "=");

	if (option[1] != '-')
		return find_short_option(word, option[1]);
	return len >= least && !strncmp(word, option, len);
}

static bool has_option(const struct lbr_recording *rec, const char *option, size_t least)
{
	for (size_t i = 0; i < count_option_words(rec); i++) {
		if (is_option(rec->words.at[i], option, least))
			return true;
	}
	return false;
}

/* "--engine probe" is refused together with -j or -e. */
static bool has_lbr_option(const struct lbr_recording *rec)
{
	return has_option(rec, "-j", 0) || has_option(rec, "--branch-filter", strlen("--b")) ||
	       has_option(rec, "-e", 0) || has_option(rec, "--event", strlen("--ev"));
}

/* Would more branches leave this verdict as it is? Then only the call's arguments may help. */
static bool depends_on_data(const struct lbr_explanation *expl)
{
	if (expl->placed.kind != LBR_AMBIGUOUS)
		return lbr_verdict__has(&expl->verdict,
					LBR_DOUBT_FROM_MEMORY | LBR_DOUBT_UNCONDITIONAL);
	return lbr_confidence__is_exhaustive(&expl->verdict.confidence) && !expl->verdict.from_code;
}

static bool can_be_probed(const struct lbr_explanation *expl, const struct lbr_func *func)
{
	const struct lbr_cfg *cfg =
		lbr_cfg__get(&expl->input->recording.text, (struct lbr_func *)func);

	return cfg && !func->probed && func->role == LBR_ROLE_PLAIN &&
	       lbr_cfg__has_ftrace_site(cfg);
}

/* Can @func be traced in place of the current target? */
static bool can_be_target(const struct lbr_explanation *expl, const struct lbr_func *func)
{
	const struct lbr_cfg *cfg =
		lbr_cfg__get(&expl->input->recording.text, (struct lbr_func *)func);

	return cfg && func->start != expl->example.target->addr && lbr_func__can_be_target(func) &&
	       lbr_cfg__has_ftrace_site(cfg);
}

/* The innermost function that is known to have returned the error and can be a target, or NULL. */
static const struct lbr_func *find_failed_callee(const struct lbr_explanation *expl)
{
	const struct lbr_addresses *callers = &expl->verdict.plan.callers;
	const struct lbr_text *text = &expl->input->recording.text;

	for (int i = 0; i < callers->nr; i++) {
		if (can_be_target(expl, lbr_text__find(text, callers->at[i])))
			return lbr_text__find(text, callers->at[i]);
	}
	for (size_t i = expl->chain.links.nr; i--;) {
		const struct lbr_chain_link *link = &expl->chain.links.at[i];
		const struct lbr_func *func = lbr_text__find(text, link->snap->target->addr);

		if (link->join != LBR_JOIN_TESTED && link->snap->target->hook == LBR_HOOK_EXIT &&
		    can_be_target(expl, func))
			return func;
	}
	return NULL;
}

/*
 * Suggest the probe engine, or with that engine, probes in one more function. This is for a failure
 * that recurs by itself, as in a service, where --rerun has no command to repeat.
 */
static bool find_probing_step(const struct lbr_explanation *expl, struct next_step *step)
{
	const struct lbr_func *unseen = lbr_expl__callee(expl, expl->verdict.unseen);
	const struct lbr_func *callee = find_failed_callee(expl);
	const struct lbr_recording *rec = &expl->input->recording;
	const struct lbr_target *target = expl->example.target;

	if (!rec->meta.has_kprobes || (target->channel != LBR_CHANNEL_RETURN && !callee) ||
	    strstarts(target->name, "bpf:"))
		return false;
	if (lbr_engine__uses_probes(rec->meta.engine)) {
		if (!can_be_probed(expl, unseen))
			return false;
		step->option = "--also";
		name_function(step, unseen->name, unseen->module);
		return !has_word(rec, step->function);
	}
	if (has_lbr_option(rec))
		return false;
	step->option = "--engine probe";
	if (callee)
		name_function(step, callee->name, callee->module);
	else
		name_target(step, expl);
	if (has_word(rec, step->function))
		*step->function = '\0';
	return true;
}

static bool find_step(const struct lbr_explanation *expl, struct next_step *step)
{
	const struct lbr_recording *rec = &expl->input->recording;
	const struct lbr_meta *meta = &rec->meta;
	bool is_call = expl->example.target->channel == LBR_CHANNEL_RETURN;
	bool needs_branches = !depends_on_data(expl);
	bool knows_callee = !meta->has_command && find_failed_callee(expl);

	if (lbr_verdict__has(&expl->verdict, LBR_DOUBT_NO_CONDITIONALS))
		step->option = "-j cond";
	else if ((lbr_engine__uses_probes(meta->engine) || knows_callee) &&
		 needs_branches && find_probing_step(expl, step))
		return true;
	else if (meta->deep == LBR_DEEP_OFF && !lbr_engine__uses_probes(meta->engine) &&
		 (needs_branches || lbr_verdict__has(&expl->verdict, LBR_DOUBT_FROM_MEMORY)))
		step->option = "--deep";
	else if (meta->deep == LBR_DEEP_ON && expl->chain.dropped)
		step->option = "--deep=all";
	else if (meta->has_command && meta->has_kprobes && !meta->reruns && needs_branches &&
		 !lbr_engine__uses_probes(meta->engine))
		step->option = "--rerun";
	else if (!meta->has_command && needs_branches && find_probing_step(expl, step))
		return true;
	else if (!meta->has_args && is_call)
		*step = (struct next_step){ .option = "--args" };
	else
		return false;
	return true;
}

/* Probes can find the check of a drop that recurs, but only if nothing but drops is traced. */
static bool find_step_for_drop(const struct lbr_explanation *expl, struct next_step *step)
{
	const struct lbr_recording *rec = &expl->input->recording;

	lbr_array__for_each(&rec->targets, target) {
		if ((*target)->channel != LBR_CHANNEL_DROP)
			return false;
	}
	step->option = "--engine probe";
	return rec->meta.has_kprobes && !lbr_engine__uses_probes(rec->meta.engine) &&
	       expl->verdict.from_code && !has_lbr_option(rec);
}

/*
 * How many words, from @word on, are an option about the output file; 0 if it is another option.
 * The advice leaves those out: repeating -o would replace the recording that is being read, and
 * 'why' has no --switch-output.
 */
static size_t count_output_words(const char *word)
{
	size_t at = find_short_option(word, 'o');

	if (is_option(word, "--switch-output", strlen("--switch-o")))
		return 1;
	if (is_option(word, "--output", strlen("--o")) ||
	    is_option(word, "--switch-max-files", strlen("--switch-m")))
		return strchr(word, '=') ? 1 : 2;
	if (at)
		return word[at + 1] ? 1 : 2;
	return 0;
}

/*
 * Add a word of the saved command line. A masked secret becomes "${SECRET?...}", so that a shell
 * refuses the command until the user has filled it in.
 */
static void say_word(struct lbr_out *out, const char *word)
{
	lbr_out__add(out, " ");
	for (const char *mask; (mask = strstr(word, LBR_MASK)); word = mask + strlen(LBR_MASK)) {
		char *before = strndup(word, mask - word);

		if (before && *before)
			lbr_out__argument(out, before);
		free(before);
		lbr_out__add(out, "\"${SECRET?put the masked value here}\"");
		if (!mask[strlen(LBR_MASK)])
			return;
	}
	lbr_out__argument(out, word);
}

/* Add "perf lbrsnap why" with the user's own options and targets. */
static void say_options(struct lbr_out *out, const struct lbr_recording *rec)
{
	lbr_out__add(out, "perf lbrsnap why");
	for (size_t i = 0, nr_options = count_option_words(rec); i < nr_options;) {
		const char *word = rec->words.at[i];
		size_t nr = count_output_words(word);

		if (!nr)
			say_word(out, word);
		/* Keep the "-a" of "-ao FILE". */
		else if (word[1] != '-' && word[1] != 'o')
			lbr_out__add(out, " %.*s", (int)strcspn(word, "o"), word);
		i += nr ?: 1;
	}
}

static void say_user_command(struct lbr_out *out, const struct lbr_recording *rec)
{
	for (size_t i = count_option_words(rec); i < rec->words.nr; i++)
		say_word(out, rec->words.at[i]);
}

static void say_command(struct lbr_out *out, const struct lbr_explanation *expl,
			struct next_step *step)
{
	const struct lbr_recording *rec = &expl->input->recording;

	say_options(out, rec);
	lbr_out__add(out, " %s", step->option);
	if (*step->function) {
		lbr_out__add(out, " ");
		lbr_out__word(out, step->function);
	}
	/* Without the user's own command line to repeat, name the target that failed. */
	if (!rec->has_words && strcmp(step->option, "--engine probe")) {
		name_target(step, expl);
		lbr_out__add(out, " ");
		lbr_out__word(out, step->function);
	}
	say_user_command(out, rec);
}

static void say_narrower_report(struct lbr_out *out, const struct lbr_explanation *expl)
{
	char buf[LBR_ERROR_NAME_LEN];

	lbr_out__add(out, "perf lbrsnap report -i ");
	lbr_out__argument(out, expl->input->recording.name);
	lbr_out__add(out, " --errno %s", lbr_expl__error(expl, buf));
}

/* Add the command to try for a verdict that is not exact. Returns false if none would help. */
bool lbr_say__next_step(struct lbr_out *out, const struct lbr_explanation *expl)
{
	u32 doubts = expl->placed.confidence.doubts;
	struct next_step step = {};

	if (expl->placed.kind == LBR_EXACT || (doubts & LBR_DOUBT_REPLACED) ||
	    expl->example.target->channel == LBR_CHANNEL_WAIT)
		return false;
	if (!lbr_expl__failed(expl)) {
		if (!find_step_for_drop(expl, &step))
			return false;
		say_command(out, expl, &step);
	} else if (doubts & (LBR_DOUBT_NO_LBR | LBR_DOUBT_FOREIGN_FILTER)) {
		lbr_out__add(out, "perf lbrsnap check");
	} else if (doubts & LBR_DOUBT_LIMIT) {
		/* --errno cannot select a value that --retval made a failure. */
		if (expl->input->report->live || !lbr_is_errno(expl->example.retval))
			return false;
		say_narrower_report(out, expl);
	} else if (find_step(expl, &step)) {
		say_command(out, expl, &step);
	} else {
		return false;
	}
	return true;
}

static void print_step(struct lbr_out *out, const struct lbr_recording *rec, const char *why,
		       const char *addition)
{
	lbr_out__line(out, "%s", why);
	lbr_out__add(out, "  next: ");
	say_options(out, rec);
	say_word(out, addition);
	say_user_command(out, rec);
	out->overflow = LBR_CONTINUE;
	lbr_out__end(out);
}

/* Name the options that may have filtered a failure out. */
static void print_filters(struct lbr_out *out, const struct lbr_recording *rec)
{
	static const char *const filters[] = {
		"--errno", "--exclude-errno", "--retval", "--filter", "--exclude", "--comm", "--uid",
		"-u", "--tid", "-t", "--cpu", "-C", "--cgroup", "-G", "--netns", "--packet",
	};
	int nr = 0;

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (has_option(rec, filters[i], strlen(filters[i])))
			lbr_out__add(out, "%s%s", nr++ ? " and " : "Only what passes ", filters[i]);
	}
	if (nr)
		lbr_out__line(out, " was traced.");
}

/* The first kernel function that the user gave as a target by its exact name, or NULL. */
static const struct lbr_target *find_named_function(const struct lbr_recording *rec)
{
	lbr_array__for_each(&rec->targets, target) {
		if (!(*target)->syscall && has_word(rec, (*target)->name))
			return *target;
	}
	return NULL;
}

/*
 * For a recording with no snapshots: say what the options have left out, and what would show more.
 */
void lbr_print__where_else(struct lbr_out *out, const struct lbr_recording *rec)
{
	const struct lbr_target *function = find_named_function(rec);
	bool sees_returns = has_option(rec, "--all-returns", strlen("--all-")) ||
			    has_option(rec, "--entry", strlen("--ent")) ||
			    has_option(rec, "--retval", strlen("--ret"));
	char pattern[MAX_TARGET_LEN] = "";

	if (!rec->words.nr)
		return;
	print_filters(out, rec);
	/* do_misc_fixups() makes "call bpf_map_update_elem" a call of ops->map_update_elem. */
	if (function && strstarts(function->name, "bpf_map_") && strstr(function->name, "_elem"))
		scnprintf(pattern, sizeof(pattern), "?*%s", function->name + strlen("bpf"));
	if (*pattern && !has_word(rec, pattern))
		print_step(out, rec, "BPF programs do not call that helper: the verifier makes them call the map's own function.",
			   pattern);
	else if (has_option(rec, "--min-latency", strlen("--mi")))
		lbr_out__line(out, "A call counts only if it takes as long as --min-latency says. Give a shorter time.");
	else if (!sees_returns && function)
		print_step(out, rec, "To see if it is called at all, and what it returns:",
			   "--all-returns");
	else if (function)
		lbr_out__line(out, "The function may be inlined in its callers. Name one of those, or give no target.");
	else if (!has_option(rec, "--drops", strlen("--dro")))
		lbr_out__line(out, "A dropped packet need not make a call fail; --drops shows those.");
}
