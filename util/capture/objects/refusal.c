// SPDX-License-Identifier: GPL-2.0
/* Phrases for files and mounts, which the explanations of a refusal share. */
#include <fcntl.h>
#include <sys/stat.h>
#include "refusal.h"

static const char *kind_of(const struct lbrsnap_node *node)
{
	if (S_ISDIR(node->mode))
		return "directory";
	if (S_ISSOCK(node->mode))
		return "socket";
	return S_ISCHR(node->mode) || S_ISBLK(node->mode) ? "device" : "file";
}

/* Say "the folder www/priv" or the like. A node without a name is where the path walk started. */
void lbr_refusal__say_node(const struct lbr_refusal *r, const struct lbrsnap_walk *walk,
			   const struct lbrsnap_node *node)
{
	int fd = r->op->files[walk - r->objects->walks].fd;
	bool is_from_cwd = !fd || (int)r->args->words[fd - 1] == AT_FDCWD;
	/* The last node has no name only if it is an open file, as in /proc/self/fd/3. */
	bool is_open = is_from_cwd && node == &walk->file;

	if (node->to <= node->from && is_from_cwd && !is_open) {
		lbr_refusal__say(r, "the current directory");
		return;
	}
	lbr_refusal__say(r, "the %s", kind_of(node));
	if (node->to > node->from) {
		lbr_refusal__say(r, " ");
		lbr_facts__add_name(r->facts, walk->text + node->from, node->to - node->from);
	} else if ((fd == 1 || is_open) && r->args->path.nr_names) {
		lbr_refusal__say(r, " ");
		lbr_facts__add_path(r->facts, &r->args->path);
	}
}

/* Say "/home (ext4)" or the like. */
void lbr_refusal__say_mount(const struct lbr_refusal *r, const struct lbrsnap_mount *mount)
{
	lbr_facts__add_path(r->facts, &mount->point);
	lbr_refusal__say(r, " (%.*s)", (int)sizeof(mount->file_system), mount->file_system);
}

/* @remedy may be NULL. */
void lbr_refusal__conclude(const struct lbr_refusal *r, const char *remedy)
{
	lbr_facts__end_reason(r->facts);
	if (remedy)
		lbr_refusal__say(r, "%s\n", remedy);
}
