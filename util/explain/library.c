// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "library.h"

/* Each costs a search of the disk, and a recording may name any number. */
#define MAX_MODULES 256

static struct lbr_image *add_image(struct lbr_library *library, const char *build_id,
				   struct lbr_debuginfo *debuginfo)
{
	struct lbr_image *image = zalloc(sizeof(*image));

	if (image) {
		image->build_id = strdup(build_id);
		image->debuginfo = debuginfo;
		if (image->build_id && !lbr_array__push(&library->images, image))
			return image;
		free(image->build_id);
	}
	lbr_debuginfo__close(debuginfo);
	free(image);
	return NULL;
}

static struct lbr_image *find_image(const struct lbr_library *library, const char *build_id)
{
	lbr_array__for_each(&library->images, image) {
		if (!strcmp((*image)->build_id, build_id))
			return *image;
	}
	return NULL;
}

/* Check what the user named. The vmlinux becomes the first image. */
int lbr_library__open(struct lbr_library *library, struct lbr_problem *problem)
{
	struct lbr_debuginfo *di;
	struct stat st;

	if (library->source_dir && (stat(library->source_dir, &st) || !S_ISDIR(st.st_mode)))
		return lbr_problem__set(problem, -ENOTDIR,
			"--source-dir: %s is not a folder. Name the top of an unpacked kernel tree.", library->source_dir);
	if (!library->vmlinux)
		return 0;
	di = lbr_debuginfo__open(library->vmlinux);
	if (!di)
		return lbr_problem__set(problem, -errno,
			"Cannot read %s: %m. -k takes the uncompressed vmlinux from the kernel's debug package.",
			library->vmlinux);
	if (!add_image(library, di->build_id, di))
		return -ENOMEM;
	return di->dwarf ? 0 : lbr_problem__set(problem, -ENODATA,
		"%s has no debug information. Take the vmlinux from the kernel's debug package, or leave out -k.",
		library->vmlinux);
}

void lbr_library__exit(struct lbr_library *library)
{
	lbr_array__for_each(&library->images, image) {
		lbr_debuginfo__close((*image)->debuginfo);
		lbr_source_tree__exit(&(*image)->source);
		free((*image)->build_id);
		free(*image);
	}
	lbr_array__free(&library->images);
}

static void find_source(struct lbr_image *kernel, const char *dir, const char *release)
{
	struct lbr_source_tree *source = &kernel->source;

	source->dir = dir ? strdup(dir) :
		      lbr_source_tree__find(release, kernel->debuginfo->path,
					    lbr_debuginfo__root(kernel->debuginfo));
	source->differs = source->dir &&
		lbr_source_tree__version(source->dir, source->version, sizeof(source->version)) &&
		!lbr_source_tree__fits(source->dir, release);
}

/* The recorded kernel, with as much as can be found of it. NULL if there is no memory. */
struct lbr_image *lbr_library__kernel(struct lbr_library *library, const struct lbr_meta *meta)
{
	struct lbr_image *kernel = find_image(library, meta->build_id);

	library->vmlinux_used |= library->vmlinux && kernel == library->images.at[0];
	if (!kernel)
		kernel = add_image(library, meta->build_id,
				   lbr_debuginfo__find_kernel(meta->release, meta->build_id));
	if (kernel && kernel->debuginfo && !kernel->source.dir)
		find_source(kernel, library->source_dir, meta->release);
	return kernel;
}

/* The DWARF of the module that @func is in, or NULL. @kernel may be NULL too. */
struct lbr_debuginfo *lbr_library__module(struct lbr_library *library, const struct lbr_meta *meta,
					  const struct lbr_debuginfo *kernel,
					  const struct lbr_func *func)
{
	struct lbr_image *image = func->build_id ? find_image(library, func->build_id) : NULL;

	if (!image && func->build_id && library->nr_modules++ < MAX_MODULES)
		image = add_image(library, func->build_id,
				  lbr_debuginfo__find_module(meta->release, func->module,
							     func->build_id,
							     kernel ? kernel->path : NULL));
	return image ? image->debuginfo : NULL;
}
