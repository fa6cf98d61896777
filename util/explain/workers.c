// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's text changes as a file is read, and is decoded on first use, so threads cannot share
 * it. Instead each worker reads the file for itself, and has a text of its own. It claims each
 * snapshot whose branch stack no worker has seen yet as a job, and finds its verdict.
 *
 * The "reader" is the thread that makes the report. It goes through the file in order, as it does
 * without workers. Where it needs a verdict, it takes that of the job for the very same snapshot,
 * or else finds it itself. A verdict depends only on the snapshot and the text at that point of the
 * file, so the report is the same whoever found it.
 */
#include <limits.h>
#include <sched.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include "lbrsnap/util/background.h"
#include "util/debug.h"
#include "util/mutex.h"
#include "workers.h"

/*
 * The reader's own work, on lines and values, is a third or more. Further workers would only wait,
 * and each decodes and holds a text of its own.
 */
#define MAX_WORKERS		2
/* Workers wait for the reader once this many jobs are ahead of it. */
#define MAX_JOBS		1024
/* Whenever the reader has had to wait, workers leave it this many new snapshots to explain. */
#define READERS_SHARE		8
/* A worker that reads this many snapshots for each job costs more than it saves, and ends. */
#define MAX_SAMPLES_PER_JOB	500
/* For that ratio, a worker starts as if it had done this many jobs. */
#define GRACE_JOBS		64
/* About 50 MB. Past this many distinct snapshots, the reader goes on alone. */
#define MAX_SEEN			(1 << 20)

struct job {
	struct list_head	node;
	u64			sample;		/* its number in the file */
	u64			hash;
	bool			is_done, is_usable;
	/* These point into the worker's text. */
	struct lbr_verdict	verdict;
	struct lbr_error_chain	chain;
};

struct verdict_worker {
	struct lbr_workers	*all;
	struct lbr_recording	recording;
	FILE			*file;
	pthread_t		thread;
	u64			nr_jobs;
};

struct lbr_workers {
	const struct lbr_recording *reader;
	struct lbr_selection	*selection;
	struct verdict_worker	at[MAX_WORKERS];
	int			nr;
	u64			nr_taken;
	bool			stopping;

	struct mutex		lock;		/* for all that follows */
	struct cond		changed;
	struct hashmap		seen;		/* a set of hash_snapshot() */
	struct list_head	jobs;		/* by sample */
	u32			nr_jobs;
	u32			nr_to_leave;
	u64			position;	/* the last sample that the reader asked for */
};

/* The hash only decides who does the work, so a collision costs time and changes no verdict. */
static u64 hash_snapshot(const struct lbr_text *text, const struct lbr_snapshot *snap)
{
	u64 hash = lbr_hash__mix(snap->target->id, snap->nr_branches);

	hash = lbr_hash__mix(hash, snap->flags & LBR_SNAP_FAILED ? snap->retval : 0);
	for (u32 i = 0; i < snap->nr_chain; i++)
		hash = lbr_hash__mix(hash, snap->chain[i]);
	for (u32 i = 0; i < snap->called.nr; i++)
		hash = lbr_hash__mix(hash, snap->called.at[i].returns_to);
	for (u32 i = lbr_snapshot__first_branch(snap); i < snap->nr_branches; i++) {
		/* As in memo.c, entries that an interrupt has left do not make a snapshot new. */
		if (lbr_role__disrupts(lbr_text__role(text, snap->branches[i].from)))
			break;
		hash = lbr_hash__mix(hash, snap->branches[i].from);
	}
	return hash;
}

static void free_job(struct lbr_workers *workers, struct job *job)
{
	list_del(&job->node);
	workers->nr_jobs--;
	lbr_verdict__exit(&job->verdict);
	lbr_error_chain__exit(&job->chain);
	free(job);
}

/* NULL if the snapshot is not new, or is left to the reader. The lock is held. */
static struct job *claim(struct lbr_workers *workers, u64 sample, u64 hash)
{
	struct job *job, *before;

	while (workers->nr_jobs >= MAX_JOBS && !workers->stopping)
		cond_wait(&workers->changed, &workers->lock);
	if (hashmap__add(&workers->seen, hash, 0) || sample <= workers->position)
		return NULL;
	if (workers->nr_to_leave) {
		workers->nr_to_leave--;
		return NULL;
	}
	job = zalloc(sizeof(*job));
	if (!job)
		return NULL;
	job->sample = sample;
	job->hash = hash;
	list_for_each_entry_reverse(before, &workers->jobs, node) {
		if (before->sample < sample)
			break;
	}
	list_add(&job->node, &before->node);
	workers->nr_jobs++;
	return job;
}

/* The result is 1 when the worker is to end. */
static int on_snapshot(struct lbr_recording *rec, const struct lbr_snapshot *snap)
{
	struct verdict_worker *worker = rec->arg;
	struct lbr_workers *workers = worker->all;
	struct job *job;
	bool is_full;
	u64 hash;
	int err;

	if (READ_ONCE(workers->stopping) ||
	    rec->nr_samples > MAX_SAMPLES_PER_JOB * (worker->nr_jobs + GRACE_JOBS))
		return 1;
	/*
	 * The memo forgets an error chain when any function that was looked up for it changes. It
	 * only knows of the reader's own look-ups, so chains are left to the reader.
	 */
	if (snap->nr_below || !lbr_selection__wants(workers->selection, snap))
		return 0;
	hash = hash_snapshot(&rec->text, snap);
	mutex_lock(&workers->lock);
	job = claim(workers, rec->nr_samples, hash);
	is_full = hashmap__size(&workers->seen) >= MAX_SEEN;
	mutex_unlock(&workers->lock);
	if (!job)
		return is_full;

	worker->nr_jobs++;
	err = lbr_error_chain__find(&job->chain, &job->verdict, rec, snap);

	mutex_lock(&workers->lock);
	job->is_done = true;
	job->is_usable = !err && !job->chain.dropped;
	cond_broadcast(&workers->changed);
	mutex_unlock(&workers->lock);
	return 0;
}

/* Errors are ignored: the reader will meet them too, and report them. */
static void *work(void *arg)
{
	struct verdict_worker *worker = arg;
	struct lbr_problem ignored = {};

	lbr_recording__read_stream(&worker->recording, worker->file, 0, &ignored);
	lbr_x86__end_thread();
	return NULL;
}

static bool start_worker(struct lbr_workers *workers, struct verdict_worker *worker)
{
	static const struct lbr_recording_ops ops = { .snapshot = on_snapshot };
	char path[PATH_MAX];

	/* Reopen the reader's file, as its name may by now be that of another file. */
	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(workers->reader->file));
	*worker = (struct verdict_worker){
		.all = workers,
		.recording = { .ops = &ops, .arg = worker, .name = workers->reader->name },
		.file = fopen(path, "re"),
	};
	if (!worker->file)
		return false;
	if (!lbr_background__start(&worker->thread, work, worker))
		return true;
	fclose(worker->file);
	return false;
}

/* How many workers can run beside the caller. */
int lbr_workers__spare_cpus(void)
{
	cpu_set_t allowed;

	/* This fails only where there are more CPUs than a cpu_set_t holds. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return MAX_WORKERS;
	return CPU_COUNT(&allowed) - 1;
}

/* Up to @nr workers for @rec, which is being read from a regular file. NULL without memory. */
struct lbr_workers *lbr_workers__start(const struct lbr_recording *rec,
				       struct lbr_selection *selection, int nr)
{
	struct lbr_workers *workers = zalloc(sizeof(*workers));

	if (!workers)
		return NULL;
	workers->reader = rec;
	workers->selection = selection;
	workers->position = rec->nr_samples;
	mutex_init(&workers->lock);
	cond_init(&workers->changed);
	lbr_hash__init(&workers->seen);
	INIT_LIST_HEAD(&workers->jobs);

	while (workers->nr < min(nr, MAX_WORKERS) &&
	       start_worker(workers, &workers->at[workers->nr]))
		workers->nr++;
	return workers;
}

/* Point *@cfg at the same function in @text. False if that is not there. */
static bool translate(const struct lbr_text *text, struct lbr_cfg **cfg)
{
	struct lbr_cfg *own;

	if (!*cfg)
		return true;
	own = lbr_cfg__get(text, lbr_text__find(text, (*cfg)->func->start));
	if (!own || own->nr != (*cfg)->nr)
		return false;
	*cfg = own;
	return true;
}

/* This can only fail if the file was overwritten while it was read. */
static bool translate_verdict(const struct lbr_text *text, struct lbr_verdict *verdict)
{
	lbr_array__for_each(&verdict->path.steps, step) {
		if (!translate(text, &step->cfg))
			return false;
	}
	lbr_array__for_each(&verdict->candidates, site) {
		if (!translate(text, &site->cfg))
			return false;
	}
	return translate(text, &verdict->headline.cfg) && translate(text, &verdict->goal_call.cfg);
}

/* Waits for the job of @sample, if any, and frees older finished jobs. The lock is held. */
static struct job *wait_for_job(struct lbr_workers *workers, u64 sample)
{
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &workers->jobs, node) {
		if (job->sample > sample)
			break;
		if (job->sample < sample) {
			if (job->is_done)
				free_job(workers, job);
			continue;
		}
		if (!job->is_done)
			workers->nr_to_leave = READERS_SHARE;
		while (!job->is_done)
			cond_wait(&workers->changed, &workers->lock);
		return job;
	}
	return NULL;
}

/*
 * The reader calls this with its current snapshot. True if a worker has explained it; @chain and
 * @verdict are then as lbr_error_chain__find() would have left them.
 */
bool lbr_workers__take(struct lbr_workers *workers, const struct lbr_snapshot *snap,
		       struct lbr_error_chain *chain, struct lbr_verdict *verdict)
{
	const struct lbr_recording *rec = workers->reader;
	u64 hash = hash_snapshot(&rec->text, snap);
	struct job *job;
	bool taken;

	mutex_lock(&workers->lock);
	workers->position = rec->nr_samples;
	job = wait_for_job(workers, rec->nr_samples);
	taken = job && job->is_usable && job->hash == hash;
	if (taken) {
		*verdict = job->verdict;
		*chain = job->chain;
		job->verdict = (struct lbr_verdict){};
		job->chain = (struct lbr_error_chain){};
	}
	if (job)
		free_job(workers, job);
	cond_broadcast(&workers->changed);
	mutex_unlock(&workers->lock);
	if (!taken)
		return false;

	if (!translate_verdict(&rec->text, verdict)) {
		lbr_verdict__exit(verdict);
		lbr_error_chain__exit(chain);
		return false;
	}
	chain->evidence = snap;
	chain->origin = snap;
	workers->nr_taken++;
	return true;
}

/* @workers may be NULL. */
void lbr_workers__stop(struct lbr_workers *workers)
{
	struct job *job, *next;

	if (!workers)
		return;
	mutex_lock(&workers->lock);
	WRITE_ONCE(workers->stopping, true);
	cond_broadcast(&workers->changed);
	mutex_unlock(&workers->lock);
	for (int i = 0; i < workers->nr; i++) {
		pthread_join(workers->at[i].thread, NULL);
		fclose(workers->at[i].file);
		lbr_recording__exit(&workers->at[i].recording);
	}
	pr_debug("%s: %llu verdicts came from %d workers\n", workers->reader->name,
		 (unsigned long long)workers->nr_taken, workers->nr);

	list_for_each_entry_safe(job, next, &workers->jobs, node)
		free_job(workers, job);
	hashmap__clear(&workers->seen);
	cond_destroy(&workers->changed);
	mutex_destroy(&workers->lock);
	free(workers);
}
