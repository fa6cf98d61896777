// SPDX-License-Identifier: GPL-2.0
/*
 * libdebuginfod brings in libcurl and some thirty more libraries, which every start of the program
 * would pay for. So, as in libdw, it is loaded when the first request is made. The static program
 * cannot load anything, and has it linked in.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "caches.h"
#include "fetch.h"
#include "util/config.h"
#include "util/debug.h"

#define URLS_VARIABLE "DEBUGINFOD_URLS"

/* Copied from <elfutils/debuginfod.h>, so that the build does not need that header. */
struct debuginfod_client *debuginfod_begin(void);
void debuginfod_end(struct debuginfod_client *handle);
void debuginfod_set_user_data(struct debuginfod_client *handle, void *data);
void *debuginfod_get_user_data(struct debuginfod_client *handle);
void debuginfod_set_progressfn(struct debuginfod_client *handle,
			       int (*fn)(struct debuginfod_client *, long, long));
int debuginfod_find_debuginfo(struct debuginfod_client *handle, const unsigned char *id, int id_len,
			      char **path);
int debuginfod_find_source(struct debuginfod_client *handle, const unsigned char *id, int id_len,
			   const char *name, char **path);

/* Each is NULL unless it is linked in. */
#pragma weak debuginfod_begin
#pragma weak debuginfod_end
#pragma weak debuginfod_set_user_data
#pragma weak debuginfod_get_user_data
#pragma weak debuginfod_set_progressfn
#pragma weak debuginfod_find_debuginfo
#pragma weak debuginfod_find_source

/* The function that is linked in, or else the one in the library. */
#define LIBRARY(name) ((typeof(&name))find_function(name, #name))

static void *find_function(void *linked, const char *name)
{
	static void *library;

	if (linked)
		return linked;
	if (!library)
		library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	return library ? dlsym(library, name) : NULL;
}

static int read_setting(const char *name, const char *value, void *arg)
{
	const char **urls = arg;

	if (!strcmp(name, "lbrsnap.debuginfod"))
		*urls = value ?: "system";
	return 0;
}

/*
 * @asked is whether --debuginfod was given, and @urls its value: NULL if it has none, and "" for
 * --no-debuginfod. The command line overrules lbrsnap.debuginfod in perf's configuration.
 *
 * libdebuginfod takes its servers only from the environment. This calls setenv(), so call it before
 * there are threads.
 */
void lbr_fetcher__init(struct lbr_fetcher *fetcher, bool asked, const char *urls,
		       lbr_progress_fn progress)
{
	*fetcher = (struct lbr_fetcher){ .progress = progress };
	if (asked && !urls)
		urls = "system";
	if (!urls)
		perf_config(read_setting, &urls);
	if (!asked && (!urls || !*urls || !strcmp(urls, "off")))
		return;

	fetcher->enabled = true;
	if (strcmp(urls, "system"))
		setenv(URLS_VARIABLE, urls, 1);
	urls = getenv(URLS_VARIABLE);
	if (urls && urls[strspn(urls, " ")])
		fetcher->urls = urls;
	else
		fetcher->error = EDESTADDRREQ;
}

void lbr_fetcher__exit(struct lbr_fetcher *fetcher)
{
	if (fetcher->client)
		LIBRARY(debuginfod_end)(fetcher->client);
	fetcher->client = NULL;
}

/*
 * May a request be made? Not after a network error: a server that is down or has stalled would cost
 * its timeout again for each file.
 */
bool lbr_fetcher__is_usable(const struct lbr_fetcher *fetcher)
{
	return fetcher->enabled &&
	       (!fetcher->error || fetcher->error == ENOENT || fetcher->error == EBADMSG);
}

static int on_progress(struct debuginfod_client *handle, long done, long total)
{
	struct lbr_progress_task *task = LIBRARY(debuginfod_get_user_data)(handle);

	/* Until a server answers, @done counts the library's rounds, and not bytes. */
	if (!total)
		done = 0;
	return !lbr_progress_task__update(task, done, max(total, 0L));
}

static int open_client(struct lbr_fetcher *fetcher)
{
	/* A library that has this function has all the others, which are older. */
	if (!LIBRARY(debuginfod_get_user_data))
		return -ELIBACC;
	fetcher->client = LIBRARY(debuginfod_begin)();
	if (!fetcher->client)
		return -ENOMEM;
	LIBRARY(debuginfod_set_user_data)(fetcher->client, &fetcher->task);
	LIBRARY(debuginfod_set_progressfn)(fetcher->client, on_progress);
	return 0;
}

/* Fetch the debug file, or the source file @source if not NULL. On success, free *@path. */
static int request(struct lbr_fetcher *fetcher, const char *title, const char *build_id,
		   const char *source, char **path)
{
	const unsigned char *id = (const unsigned char *)build_id;
	int fd = fetcher->client ? 0 : open_client(fetcher);

	if (fd < 0)
		return fd;
	fetcher->task = (struct lbr_progress_task){ .title = title, .show = fetcher->progress };
	lbr_progress_task__begin(&fetcher->task);
	/* A length of 0 says that the id is in hexadecimal. */
	if (source)
		fd = LIBRARY(debuginfod_find_source)(fetcher->client, id, 0, source, path);
	else
		fd = LIBRARY(debuginfod_find_debuginfo)(fetcher->client, id, 0, path);
	pr_debug("debuginfod: %s of %s: %s\n", source ?: "debug file", build_id,
		 fd < 0 ? strerror(-fd) : *path);
	if (!lbr_progress_task__end(&fetcher->task) && fd < 0)
		return -ECANCELED;
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

/*
 * Fetch and open a debug file. @owner names the kernel or the module in the progress line. Returns
 * NULL on failure, and sets @fetcher->error if a request was made.
 */
struct lbr_debuginfo *lbr_fetcher__debuginfo(struct lbr_fetcher *fetcher, const char *build_id,
					     const char *owner)
{
	char title[NAME_MAX], cached[PATH_MAX], *path = NULL;
	struct lbr_debuginfo *di;

	if (!lbr_fetcher__is_usable(fetcher) || !lbr_cache__of_build(cached, build_id, "debuginfo"))
		return NULL;
	/*
	 * The caller has already tried the cache, so a file there is useless. It is damaged, or it
	 * is the empty file with which libdebuginfod notes a miss or a Ctrl-C, and which would keep
	 * it from asking a server for ten minutes.
	 */
	unlink(cached);
	scnprintf(title, sizeof(title), "Fetching the debug file of %s", owner);
	fetcher->error = -request(fetcher, title, build_id, NULL, &path);
	if (fetcher->error)
		return NULL;
	di = lbr_debuginfo__open_matching(path, build_id);
	if (!di) {
		/* gdb and others would take it from the cache on trust. */
		unlink(path);
		fetcher->error = EBADMSG;
	}
	free(path);
	return di;
}

/* Fetch the source file @compiled_as. Returns the path of the copy, to be freed, or NULL. */
char *lbr_fetcher__source(struct lbr_fetcher *fetcher, const char *build_id,
			  const char *compiled_as)
{
	char title[NAME_MAX], *path = NULL;
	int err;

	if (!lbr_fetcher__is_usable(fetcher) || !lbr_build_id__is_valid(build_id))
		return NULL;
	scnprintf(title, sizeof(title), "Fetching %s", strrchr(compiled_as, '/') + 1);
	err = request(fetcher, title, build_id, compiled_as, &path);
	if (err && err != -ENOENT)
		fetcher->error = -err;
	return err ? NULL : path;
}
