// SPDX-License-Identifier: GPL-2.0
/*
 * The story is what the recording says of how processes end. This file attaches the hooks that
 * follow exits, sleeps and daemons, and starts the search for threads that are asleep. Those at
 * functions' entries are in entry_hooks.c.
 */
#include <linux/kernel.h>
#include <linux/time64.h>
#include "story.h"
#include "util/bpf_skel/lbrsnap.skel.h"
#include "util/time-utils.h"

/* Of a process that was running before, a shorter wait is no sign that it is stuck. */
#define STUCK_AFTER	NSEC_PER_SEC

static const struct lbr_fixed_hook exits = {
	"sched_process_exit", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_EXIT, 0,
};

static const struct lbr_fixed_hook receive = {
	"sock_recv_length", LBR_HOOK_TRACEPOINT, LBRSNAP_JOB_RECEIVE, 0,
};

/* Before Linux 6.3 there is no sock_recv_length. These miss a call that was already asleep. */
static const struct lbr_fixed_hook receivers[] = {
	{ "tcp_recvmsg", LBR_HOOK_EXIT, LBRSNAP_JOB_RECEIVE, 0 },
	{ "unix_stream_recvmsg", LBR_HOOK_EXIT, LBRSNAP_JOB_UNIX_RECEIVE, 0 },
};

static void complain(const struct lbr_story *story, const char *hook, int err)
{
	story->opts->observer->notice("An answer may say less: no hook at %s (%s).",
				      hook, strerror(-err));
}

/* False if this kernel has no such function or tracepoint. */
bool lbr_story__attach_hook(struct lbr_story *story, const struct lbr_fixed_hook *hook)
{
	const struct lbr_point *point = lbr_points__of_hook(story->points, hook);
	int err;

	if (!point || point->skip_reason)
		return false;
	err = lbr_bpf__attach(story->bpf, &point->attach, &point->constants);
	if (err)
		complain(story, hook->name, err);
	return true;
}

static struct bpf_link *attach_program(struct lbr_story *story, const struct bpf_program *program)
{
	struct bpf_link *link;

	if (!bpf_program__autoload(program))
		return NULL;
	link = bpf_program__attach(program);
	if (!link)
		complain(story, bpf_program__section_name(program), -errno);
	return link;
}

/* With -p or -t, a command only sets the duration. */
static bool has_command(const struct lbr_story *story)
{
	return !story->opts->tasks.pid && !story->opts->tasks.tid;
}

/* Nothing here is fatal: a hook that the kernel lacks or refuses only leaves a gap in the story. */
void lbr_story__attach(struct lbr_story *story)
{
	struct lbrsnap_bpf *skel = story->bpf->skel;
	int err;

	lbr_holders__init(&story->holders, story->bpf);
	skel->links.on_switch = attach_program(story, skel->progs.on_switch);
	skel->links.on_waking = attach_program(story, skel->progs.on_waking);
	if (!story->bpf->setup.story)
		return;
	skel->bss->survey_least = has_command(story) ? LBRSNAP_LEAST_WAIT : STUCK_AFTER;
	err = lbr_holder_thread__start(&story->holder_thread, &story->holders);
	if (err)
		story->opts->observer->notice("A wait's holder may not be named: no thread (%s).",
					      strerror(-err));
	lbr_story__attach_hook(story, &exits);
	lbr_story__each_round(story);
	if (!story->opts->follow || lbr_story__attach_hook(story, &receive))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(receivers); i++)
		lbr_story__attach_hook(story, &receivers[i]);
}

/* The story's BPF links are closed with all others, in lbr_bpf__exit(). */
void lbr_story__detach(struct lbr_story *story)
{
	lbr_holder_thread__stop(&story->holder_thread);
	lbr_nft_rules__remove_probes(&story->rules);
}

void lbr_story__each_round(struct lbr_story *story)
{
	if (story->bpf->setup.story)
		lbr_nft_rules__update_probes(&story->rules, story->points, story->bpf);
}

/* Look for traced threads that are asleep. BPF sends a raw event for each one that it finds. */
void lbr_story__survey(struct lbr_story *story, enum lbr_survey when)
{
	if (story->bpf->setup.story && (when == LBR_SURVEY_AT_END || !has_command(story)))
		lbr_bpf__visit_tasks(story->bpf->skel->progs.survey_waits);
}

/* Write an event that BPF does not see: the command's start, or a signal to the recorder. */
void lbr_story__note(struct lbr_story *story, enum lbrsnap_task_event_kind kind, pid_t command)
{
	const struct lbr_task_event event = { .time = rdclock(), .kind = kind, .pid = command };

	if (story->bpf->setup.story && has_command(story))
		lbr_writer__task_event(story->writer, &event);
}

void lbr_story__write_task_event(struct lbr_story *story, const struct lbrsnap_raw_event *raw)
{
	const union lbrsnap_story *told = lbr_story__of(story, raw);
	struct lbr_task_event event = {
		.time = raw->time, .kind = told->task_event.kind,
		.pid = raw->pid, .tid = raw->tid, .calls = raw->calls,
		.other = told->task_event.other, .status = told->task_event.status,
	};

	memcpy(event.comm, raw->comm, strnlen(raw->comm, sizeof(event.comm)));
	lbr_writer__task_event(story->writer, &event);
}
