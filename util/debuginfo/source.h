/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel source text. Lines count from 1. */
#ifndef __LBRSNAP_SOURCE_H
#define __LBRSNAP_SOURCE_H

#include <stdbool.h>
#include "lbrsnap/util/array.h"
#include "fetch.h"
#include "statement.h"
#include "version.h"

struct lbr_source_file {
	char *name;
	char *data;			/* NULL if it could not be read */
	LBR_ARRAY(char *) lines;
	struct lbr_syntax *syntax;	/* parsed on first use */
};

struct lbr_source_tree {
	char *dir;			/* NULL if no source was found */
	char version[LBR_VERSION_LEN];	/* of the source in @dir, or "" if it is not known */
	bool differs;			/* that is not the kernel's, so the source is not used */
	struct lbr_version wanted;	/* the kernel's version */
	char *trouble;			/* why a tarball could not be used, or NULL */

	/* If this is set, files come one at a time from debuginfod's cache or its servers. */
	struct lbr_fetcher *fetcher;
	LBR_ARRAY(struct lbr_debuginfo *) builds;	/* the kernel and its modules */
	bool lacked_file;		/* a file that DWARF names could not be fetched */

	struct hashmap *files;		/* struct lbr_source_file, by name */
};

struct lbr_source_search {
	const char *given;		/* --source-dir, or NULL */
	const char *symfs;		/* --symfs, or "" */
	const char *release;
	struct lbr_debuginfo *kernel;
	struct lbr_fetcher *fetcher;
};

/* In find_source.c */
void lbr_source_tree__find(struct lbr_source_tree *tree, const struct lbr_source_search *search);

char *lbr_source__read(const char *dir, const char *name);
const struct lbr_source_file *lbr_source_tree__file(struct lbr_source_tree *tree, const char *name);
void lbr_source_tree__exit(struct lbr_source_tree *tree);

void lbr_source_file__free(struct lbr_source_file *file);
const char *lbr_source_file__line(const struct lbr_source_file *file, int line);
const struct lbr_syntax *lbr_source_file__syntax(const struct lbr_source_file *file);
const struct lbr_stmt *lbr_source_file__find(const struct lbr_source_file *file, int line,
					     int column);
void lbr_source_file__statement(const struct lbr_source_file *file, int line, int *first,
				int *last);
bool lbr_source_file__defines(const struct lbr_source_file *file, const char *function, int line);

#endif /* __LBRSNAP_SOURCE_H */
