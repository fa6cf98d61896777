// SPDX-License-Identifier: GPL-2.0
/* Turns the options into an engine and attach points. Every refusal comes before any attaching. */
#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include "lbrsnap/util/capture/host/host.h"
#include "lbrsnap/util/compat.h"
#include "netfilter.h"
#include "packet.h"
#include "recorder.h"

/* With its pending events, a failure takes ten times the room in a ring. */
#define DEEP_PAGES (4 * LBR_DEFAULT_PAGES)
/* CPUs share rings once those would take more than this. */
#define ALL_RINGS_BYTES (64 << 20)
/* On a small machine the rings shrink to the budget's share of its memory, but not below this. */
#define LEAST_PAGES	256
/* Pending events get a fifth of the memory budget, but room for at least so many tasks. */
#define EVENTS_SHARE	5
#define LEAST_EVENT_RINGS 8
/* About as many as there are handlers of system calls, 32-bit ones too. */
#define NR_HANDLERS	1024

static const struct btf *kernel_btf(struct lbr_recorder *r)
{
	return lbr_btfs__get(&r->points.btfs, NULL)->btf;
}

/* With -a, -p or -t, a command only sets the duration. */
static bool has_own_command(const struct lbr_options *opts)
{
	return opts->command && !opts->tasks.system_wide && !opts->tasks.pid && !opts->tasks.tid;
}

static void describe_run(struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;
	struct lbr_meta *meta = &r->meta;
	struct utsname name;

	uname(&name);
	meta->version = LBR_FORMAT_VERSION;
	meta->text = r->text.ksyms.text;
	meta->reruns = opts->reruns;
	meta->has_args = opts->args;
	meta->has_command = has_own_command(opts);
	meta->has_evidence = meta->has_command && !r->points.specs.all.nr && !opts->entry &&
			     !opts->all_returns && !opts->retvals && !opts->min_latency;
	meta->has_routine = lbr_options__want_all_failures(opts);
	meta->has_kprobes = r->bpf.features.has[LBR_FEAT_KPROBES];
	meta->emulated = lbr_host__is_emulated();
	scnprintf(meta->arch, sizeof(meta->arch), "%s", LBR_ARCH);
	scnprintf(meta->host, sizeof(meta->host), "%s", name.nodename);
	scnprintf(meta->release, sizeof(meta->release), "%s", name.release);
	sysfs__sprintf_build_id(NULL, meta->build_id);
}

static bool has_tasks(const struct lbr_options *opts)
{
	return opts->tasks.pid || opts->tasks.tid || (opts->command && !opts->tasks.system_wide);
}

/* Could one target call another? System calls never do. */
static bool may_nest(const struct lbr_points *points)
{
	lbr_array__for_each(&points->specs.all, spec) {
		if (spec->kind != LBR_SPEC_SYSCALL && (points->specs.all.nr > 1 || !spec->exact))
			return !points->opts->entry;
	}
	return false;
}

static bool may_rerun(const struct lbr_recorder *r)
{
	return lbr_options__most_reruns(r->opts) && r->meta.has_kprobes;
}

/* Add an optional part at the end of the raw event. Returns its offset, or 0 if not @wanted. */
static u32 extend_event(struct lbrsnap_setup *setup, bool wanted, size_t size)
{
	u32 offset = setup->event_size;

	if (!wanted)
		return 0;
	setup->event_size += size;
	return offset;
}

/*
 * Is deep tracing on by default? It only explains errnos that functions return, and needs the
 * default branch filter.
 */
static bool suits_deep(const struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;

	if (lbr_specs__has(&r->points.specs, LBR_SPEC_BPF) ||
	    lbr_specs__has(&r->points.specs, LBR_SPEC_TRACEPOINT))
		return false;
	return !opts->entry && !opts->drops && !opts->all_returns && !opts->retvals &&
	       !opts->branch_filter && !opts->raw && !opts->summary &&
	       (opts->engine == LBR_ENGINE_AUTO || lbr_engine__can_be_overwritten(opts->engine)) &&
	       !r->points.also.all.nr && !r->call_filter.null_fails && !r->call_filter.false_fails;
}

static void choose_deep(struct lbr_recorder *r)
{
	enum lbr_deep_mode mode = r->opts->deep;

	if (mode == LBR_DEEP_DEFAULT)
		mode = suits_deep(r) ? LBR_DEEP_ON : LBR_DEEP_OFF;
	r->meta.deep = mode;
}

static void lay_out_event(const struct lbr_recorder *r, struct lbrsnap_setup *setup)
{
	bool has_tracepoints = lbr_specs__has(&r->points.specs, LBR_SPEC_TRACEPOINT);
	bool has_payload = setup->deep || r->bpf.with_channels || r->bpf.with_drops;
	bool has_story = setup->story || setup->slow_calls;
	const struct lbr_options *opts = r->opts;
	bool has_objects = opts->args && r->bpf.with_channels;
	u32 shared_at;

	setup->nr_frames = setup->deep ? LBRSNAP_DEEP_FRAMES : LBRSNAP_FRAMES;
	setup->event_size =
		offsetof(struct lbrsnap_raw_event, frames) + setup->nr_frames * sizeof(u64);
	/* A pending event has no other optional part than this one, so it must come first. */
	setup->payload_at = extend_event(setup, has_payload, sizeof(union lbrsnap_payload));
	setup->flow_at = extend_event(setup, r->bpf.with_channels || setup->slow_calls,
				      sizeof(struct lbrsnap_flow));
	/* No event has both a story and objects, so those two share their room. */
	shared_at = extend_event(setup, has_story || has_objects,
				 has_objects ? sizeof(struct lbrsnap_objects) :
						sizeof(union lbrsnap_story));
	BUILD_BUG_ON(sizeof(struct lbrsnap_objects) < sizeof(union lbrsnap_story));
	setup->story_at = has_story ? shared_at : 0;
	setup->objects_at = has_objects ? shared_at : 0;
	setup->user_at = extend_event(setup, opts->user_stack, LBRSNAP_FRAMES * sizeof(u64));
	setup->args_at = extend_event(setup, opts->args, sizeof(struct lbrsnap_args));
	setup->fields_at = extend_event(
		setup, (opts->args || opts->filter) && has_tracepoints, LBRSNAP_FIELDS);
	setup->seen_at = extend_event(setup, may_rerun(r) || lbr_recorder__watches_recurring(r),
				      sizeof(struct lbrsnap_seen));
	setup->hits_at = extend_event(setup, setup->use_probes, sizeof(struct lbrsnap_hits));
}

/* A ring has a lock, so there are several wherever there are several CPUs. */
static u32 count_rings(size_t ring_size)
{
	size_t nr = min_t(size_t, ALL_RINGS_BYTES / ring_size, LBRSNAP_RINGS);

	return min_t(size_t, max_t(size_t, nr, 2), sysconf(_SC_NPROCESSORS_ONLN));
}

static size_t choose_ring_size(const struct lbr_recorder *r)
{
	bool is_large = r->bpf.setup.deep || lbr_recorder__narrows_down(r);
	size_t size = (is_large ? DEEP_PAGES : LBR_DEFAULT_PAGES) * page_size;

	if (r->opts->pages)
		return max_t(size_t, r->opts->pages, 4) * page_size;
	while (size > LEAST_PAGES * page_size && size * count_rings(size) > r->bpf.budget.allowed)
		size /= 2;
	return size;
}

/* Deep tracing's maps come out of the hooks' budget. */
static void size_deep_maps(struct lbr_bpf *bpf)
{
	u64 ring_bytes = LBRSNAP_EVENTS *
			 (sizeof(struct lbrsnap_raw_event) + sizeof(union lbrsnap_payload));
	struct lbrsnap_setup *setup = &bpf->setup;
	struct lbr_budget *budget = &bpf->budget;

	setup->nr_event_rings = clamp(budget->allowed / EVENTS_SHARE / ring_bytes,
				      (u64)LEAST_EVENT_RINGS, (u64)LBRSNAP_EVENT_RINGS);
	bpf->with_survey = budget->store == LBR_RETURNS_IN_POOL;
}

static void locate_packet_pages(struct lbr_recorder *r)
{
	struct lbrsnap_page_map map;

	lbr_packet__locate_pages(&map, &r->points);
	lbr_bpf__set_page_map(&r->bpf, &map);
}

/* Only 'why' on a whole command, and not if an option asks for snapshots to be picked otherwise. */
static bool wants_floods_counted(const struct lbr_recorder *r)
{
	return r->consumer && r->meta.has_evidence && r->bpf.setup.story && r->bpf.with_channels &&
	       !r->opts->filter && !r->opts->max_rate;
}

static int load(struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;
	struct lbrsnap_setup *setup = &r->bpf.setup;
	bool everything = !r->points.specs.all.nr && !opts->drops;
	size_t ring_size;
	int err;

	r->bpf.with_channels = everything;
	setup->story = lbr_options__want_story(opts);
	setup->follow_daemons = opts->follow;
	setup->slow_calls = opts->min_latency && !opts->all_returns && !opts->retvals &&
			    !opts->errnos && !opts->entry;
	r->bpf.with_drops = opts->drops || setup->story;
	setup->use_probes |= may_rerun(r) || lbr_recorder__narrows_down(r);
	setup->tasks_excluded = !has_tasks(opts);
	setup->follow_forks = !opts->tasks.tid;
	setup->nested = may_nest(&r->points);
	setup->summary = opts->summary;
	setup->rate_limited = !!opts->max_rate;
	setup->count_limited = !!opts->max_events;
	setup->deep = lbr_deep_mode__is_on(r->meta.deep);
	setup->governed = r->meta.deep == LBR_DEEP_ON;
	r->bpf.with_calls =
		(setup->deep && (has_tasks(opts) || opts->cgroup)) || lbr_recorder__narrows_down(r);
	/* Follow-ups make every system call slower, so a recording of a whole machine has none. */
	setup->evidence = r->meta.has_evidence || setup->story ||
			  (r->meta.has_routine && r->consumer);
	setup->counts_floods = wants_floods_counted(r);
	setup->frame_pointers = r->bpf.features.has[LBR_FEAT_FRAME_POINTERS];
	lay_out_event(r, setup);
	if (setup->deep)
		size_deep_maps(&r->bpf);
	ring_size = choose_ring_size(r);
	setup->nr_rings = count_rings(ring_size);

	r->bpf.kernel_btf = kernel_btf(r);
	err = lbr_bpf__load(&r->bpf, ring_size, lbr_backlog__add, &r->backlog, r->problem);
	if (err)
		return err;
	r->points.own_btf_id = lbr_bpf__btf_id(&r->bpf);
	if (setup->deep)
		r->bpf.budget.in_maps = lbr_bpf__kernel_bytes(&r->bpf);
	if (opts->drops) {
		lbr_bpf__set_packet_filter(&r->bpf, r->packet_insns);
		lbr_netfilter__locate_names(&r->points, &r->bpf);
		locate_packet_pages(r);
	}
	return 0;
}

/* Close what an earlier attempt with another engine has loaded, and start @engine. */
static int start_engine(struct lbr_recorder *r, enum lbr_engine engine)
{
	const struct lbr_engine_context context = {
		.opts = r->opts, .targets = &r->points.specs, .ksyms = &r->text.ksyms,
		.meta = &r->meta, .bpf = &r->bpf, .pmu = &r->pmu, .is_live = r->consumer,
		.problem = r->problem,
	};
	struct lbr_bpf fresh = {
		.setup = r->bpf.setup, .links = r->bpf.links, .budget = r->bpf.budget,
		.features = r->bpf.features,
	};
	int err;

	lbr_pmu__close(&r->pmu);
	lbr_bpf__exit(&r->bpf);
	r->bpf = fresh;
	r->bpf.setup.use_lbr = false;
	r->bpf.setup.use_probes = false;
	r->meta.engine = engine;
	r->meta.early = false;
	r->engine = lbr_engine__ops(engine);

	err = r->engine->configure(&context);
	if (!err)
		err = load(r);
	if (!err && r->engine->start)
		err = r->engine->start(&context);
	return err;
}

/* Start the first engine that works. With @many_targets, skip those that limit their number. */
static int start_any_engine(struct lbr_recorder *r, bool many_targets)
{
	int err = -ENODEV;

	r->fell_back = false;
	for (const struct lbr_engine_ops *ops = lbr_engines; err == -ENODEV && ops->configure;
	     ops++) {
		if (many_targets && ops->max_targets)
			continue;
		err = start_engine(r, ops->id);
		/* An LBR that another user holds is as good as none. */
		if (err == -EBUSY)
			err = -ENODEV;
		r->fell_back |= err == -ENODEV;
	}
	return err;
}

/* An option that only one engine knows selects that engine, and is refused with another. */
static int choose_engine(struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;
	enum lbr_engine engine = opts->engine;
	int err;

	if (opts->branch_filter || opts->event) {
		if (engine != LBR_ENGINE_AUTO && engine != LBR_ENGINE_LBR)
			return lbr_problem__set(r->problem, -EINVAL,
				"-j and -e set up the LBR, which '--engine %s' does not use. Drop them.",
				lbr_engine__name(engine));
		engine = LBR_ENGINE_LBR;
	}
	if (opts->also.all.nr) {
		if (engine != LBR_ENGINE_AUTO && engine != LBR_ENGINE_PROBE)
			return lbr_problem__set(r->problem, -EINVAL,
				"--also adds probes, which the engine %s does not use. Drop it, or use '--engine probe' without -j and -e.",
				lbr_engine__name(engine));
		engine = LBR_ENGINE_PROBE;
	}
	if (engine != LBR_ENGINE_AUTO)
		return start_engine(r, engine);

	/* --depth and --max-probes only prefer probes, and --rerun uses them under any engine. */
	if (opts->tunes_probes && !opts->reruns) {
		err = start_engine(r, LBR_ENGINE_PROBE);
		if (err != -ENODEV)
			return err;
	}
	return start_any_engine(r, false);
}

static int refuse_many(struct lbr_recorder *r, size_t nr)
{
	if (!r->points.specs.all.nr)
		return lbr_problem__set(r->problem, -EINVAL,
			"Here each of %zu system calls needs an attachment of its own, and detaching those can take minutes. Name some, as in 'syscall:open*', or add --force.",
			nr);
	return lbr_problem__set(r->problem, -EINVAL,
		"That is %zu functions. Above %d, tracing slows the machine, and detaching can take minutes. Narrow the targets, or add --force.",
		nr, LBR_FORCE_ABOVE);
}

static int check_points(struct lbr_recorder *r)
{
	size_t fit = lbr_points__nr_attachable(&r->points);

	for (size_t i = 0; i < r->points.all.nr; i++) {
		int err = lbr_points__require(&r->points, r->points.all.at[i], r->problem);

		if (err)
			return err;
	}
	if (!fit)
		return lbr_problem__set(r->problem, -EINVAL,
			"None of the %zu functions that match can be traced. 'perf lbrsnap list' with the same targets says why.",
			r->points.all.nr);
	if (r->opts->force)
		return 0;
	if (fit > LBR_FORCE_ABOVE && !r->bpf.links.has_tracing_multi && !r->opts->dry_run)
		return refuse_many(r, fit);
	if (!r->engine->max_targets || fit <= r->engine->max_targets)
		return 0;
	if (r->opts->engine != LBR_ENGINE_AUTO || r->opts->also.all.nr)
		return lbr_problem__set(r->problem, -EINVAL,
			"That is %zu functions, and probing more than %zu takes minutes. Narrow the targets, or add --force.",
			fit, r->engine->max_targets);
	return start_any_engine(r, true);
}

/*
 * Exec would fail too, but only after the last recording had been moved aside. Under 'why' with
 * no target, a program that is there but may not be run is a failure to explain.
 */
static int check_command(struct lbr_recorder *r)
{
	const char *program = r->opts->command[0];

	r->command.retries_exec = r->consumer && !r->points.specs.all.nr && !r->opts->drops &&
				  has_own_command(r->opts);
	if (lbr_host__find_program(program, r->command.path) ||
	    (r->command.retries_exec && errno != ENOENT))
		return 0;
	return lbr_problem__set(r->problem, -errno, "Cannot run '%s': %m. Check its name and PATH.",
				program);
}

/* The checks that need no privileges. */
static int check_options(struct lbr_recorder *r)
{
	const struct lbr_options *opts = r->opts;
	int err = lbr_call_filter__init(&r->call_filter, opts, &r->bpf.setup, r->problem);

	if (!err)
		err = lbr_points__parse(&r->points, r->problem);
	if (!err && opts->netns)
		err = lbr_packet__find_netns(opts->netns, &r->bpf.setup.netns, r->problem);
	if (!err && opts->packet)
		err = lbr_packet__compile(opts->packet, r->packet_insns,
					  &r->bpf.setup.nr_packet_insns, r->problem);
	if (!err && opts->output && !opts->dry_run)
		err = lbr_writer__check_path(opts->output, r->problem);
	if (!err && opts->switching.is_on)
		err = lbr_writer__check_renaming(opts->output ?: "", r->problem);
	if (!err && opts->command)
		err = check_command(r);
	return err;
}

static int check_host(struct lbr_recorder *r, bool attaches)
{
	int err = lbr_host__check_privileges(r->problem);

	if (!err)
		err = lbr_host__check_lockdown(r->problem);
	if (!err)
		err = lbr_host__check_btf(r->problem);
	/* From here on, the kernel's own BTF is taken for granted. */
	if (!err && !lbr_btfs__get(&r->points.btfs, NULL))
		err = lbr_problem__set(r->problem, -EINVAL,
			"The kernel's BTF in /sys/kernel/btf/vmlinux cannot be read. Check that nothing is mounted over it, and that memory is not capped.");
	if (!err)
		err = lbr_ksyms__load_by_bpf(&r->text.ksyms, &r->points.btfs, r->problem);
	if (err)
		return err;

	lbr_features__probe(&r->bpf.features, kernel_btf(r), &r->text.ksyms);
	err = lbr_features__check_helpers(&r->bpf.features, r->problem);
	if (!err && attaches)
		err = lbr_features__check_namespace(&r->bpf.features, r->problem);
	if (!err && r->opts->reruns)
		err = lbr_host__check_kprobes(r->problem);
	return err;
}

static void choose_links(struct lbr_recorder *r)
{
	struct lbr_budget *budget = &r->bpf.budget;
	struct lbr_links *links = &r->bpf.links;
	u64 for_handlers;

	lbr_bpf__choose_links(&r->bpf);
	for_handlers = lbr_budget__cost(budget, LBR_LINK_KPROBE_MULTI, NR_HANDLERS);
	/* --min-latency pairs entry and exit by the trampoline's frame, which a kprobe lacks. */
	r->points.links_to_many = links->has_tracing_multi ||
				  (links->has_kprobe_multi && !r->opts->min_latency &&
				   (r->opts->entry || for_handlers <= lbr_budget__left(budget)));
}

/*
 * Set up all that changes nothing outside this process. With @listing, as for 'list', a target that
 * cannot be traced is no error.
 */
int lbr_recorder__prepare(struct lbr_recorder *r, bool listing)
{
	const struct lbr_options *opts = r->opts;
	int err;

	lbr_points__init(&r->points, opts, &r->call_filter, &r->text.ksyms, &r->bpf.kmem);
	r->probing.watcher.kprobe.observer = opts->observer;
	r->missed = (struct lbr_missed_hooks){ .bpf = &r->bpf, .deep = &r->text.deep };
	r->tracer = (struct lbr_tracer){
		.text = &r->text, .bpf = &r->bpf, .catalog = &r->catalog,
		.is_governed = opts->deep != LBR_DEEP_ALL,
	};
	r->followups.writer = &r->output.writer;
	r->story = (struct lbr_story){
		.opts = opts, .bpf = &r->bpf, .points = &r->points, .sideband = &r->sideband,
		.writer = &r->output.writer,
	};
	r->output = (struct lbr_output){ .opts = opts, .text = &r->text, .catalog = &r->catalog };
	lbr_live_text__init(&r->text, &r->bpf, &r->points.btfs, &r->sideband, &r->output.writer);
	lbr_catalog__init(&r->catalog, &r->points, &r->text.deep, &r->output.writer);
	lbr_recorder__init_converter(r);
	err = lbr_command__init(&r->command, opts->command,
				opts->output && !strcmp(opts->output, "-"),
				lbr_options__most_reruns(opts));
	if (!err)
		err = check_options(r);
	if (!err)
		err = check_host(r, !listing && !opts->dry_run);
	if (err)
		return err;

	describe_run(r);
	r->followups.command = r->meta.has_command ? opts->command : NULL;
	choose_links(r);
	choose_deep(r);
	err = listing ? start_engine(r, LBR_ENGINE_EXIT) : choose_engine(r);
	if (!err)
		err = lbr_points__resolve(&r->points, r->problem);
	if (err || listing)
		return err;
	err = check_points(r);
	if (!err && opts->tunes_probes && !r->bpf.setup.use_probes)
		opts->observer->notice("--depth and --max-probes have no effect: the engine %s places no probes. See --engine in 'perf help lbrsnap'.",
				       lbr_engine__name(r->meta.engine));
	return err ?: lbr_recorder__check_also(r);
}

void lbr_recorder__exit(struct lbr_recorder *r)
{
	lbr_backlog__exit(&r->backlog);
	lbr_command__exit(&r->command);
	lbr_sideband__close(&r->sideband);
	lbr_output__exit(&r->output);
	lbr_recorder__detach(r);
	lbr_recorder__exit_converter(r);
	lbr_points__exit(&r->points);
	lbr_bpf__exit(&r->bpf);
	lbr_live_text__exit(&r->text);
	lbr_catalog__exit(&r->catalog);
	lbr_hotplug__exit(&r->hotplug);
}
