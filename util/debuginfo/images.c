// SPDX-License-Identifier: GPL-2.0
/*
 * An image is one build of the kernel or of a module. The first request for it looks on disk for
 * its debug file and source, and then asks debuginfod. The result is kept, even if it is nothing.
 */
#include <errno.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <linux/kernel.h>
#include "lbrsnap/util/compat.h"
#include "images.h"

/* Each module costs a search of the disk, and a recording may name any number of them. */
#define MAX_MODULES 256

/* Takes over @debuginfo, which may be NULL. Returns NULL if there is no memory. */
static struct lbr_image *add_image(struct lbr_images *images, const char *build_id,
				   struct lbr_debuginfo *debuginfo)
{
	struct lbr_image *image = zalloc(sizeof(*image));

	if (image) {
		image->build_id = strdup(build_id);
		image->debuginfo = debuginfo;
		if (image->build_id && !lbr_array__push(&images->all, image))
			return image;
		free(image->build_id);
	}
	lbr_debuginfo__close(debuginfo);
	free(image);
	return NULL;
}

static struct lbr_image *find_image(const struct lbr_images *images, const char *build_id)
{
	lbr_array__for_each(&images->all, image) {
		if (!strcmp((*image)->build_id, build_id))
			return *image;
	}
	return NULL;
}

static bool is_folder(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

static void init_fetcher(const struct lbr_images *images, struct lbr_fetcher *fetcher)
{
	lbr_fetcher__init(fetcher, images->debuginfod, images->debuginfod_urls, images->progress);
}

/* Check the paths that the user gave. The vmlinux of -k becomes the first image. */
int lbr_images__open(struct lbr_images *images, struct lbr_problem *problem)
{
	struct lbr_debuginfo *di;

	init_fetcher(images, &images->fetcher);
	if (images->symfs && !is_folder(images->symfs))
		return lbr_problem__set(problem, -ENOTDIR,
			"--symfs: %s is not a directory. Name the directory to use in place of /, with usr/lib/debug in it.",
			images->symfs);
	if (images->source_dir && !is_folder(images->source_dir))
		return lbr_problem__set(problem, -ENOTDIR,
			"--source-dir: %s is not a directory. Name the top of an unpacked kernel tree.",
			images->source_dir);
	if (!images->vmlinux)
		return 0;
	di = lbr_debuginfo__open(images->vmlinux);
	if (!di && errno == ENOMEM)
		return lbr_problem__set(problem, -ENOMEM,
			"There is not enough memory to read %s. Raise the limit, or leave out -k.",
			images->vmlinux);
	if (!di)
		return lbr_problem__set(problem, -errno,
			"Cannot read %s: %m. -k takes the uncompressed vmlinux from the kernel's debug package.",
			images->vmlinux);
	if (!add_image(images, di->build_id, di))
		return -ENOMEM;
	return di->dwarf ? 0 : lbr_problem__set(problem, -ENODATA,
		"%s has no debug information. Take the vmlinux from the kernel's debug package, or leave out -k.",
		images->vmlinux);
}

void lbr_images__exit(struct lbr_images *images)
{
	lbr_array__for_each(&images->all, image) {
		lbr_debuginfo__close((*image)->debuginfo);
		lbr_source_tree__exit(&(*image)->source);
		free((*image)->build_id);
		free((*image)->release);
		free((*image)->module);
		free(*image);
	}
	lbr_array__free(&images->all);
	lbr_fetcher__exit(&images->fetcher);
}

static struct lbr_debuginfo *find_kernel(const struct lbr_images *images,
					 struct lbr_fetcher *fetcher, const char *release,
					 const char *build_id)
{
	struct lbr_debuginfo *di;

	di = lbr_debuginfo__find_kernel(images->symfs ?: "", release, build_id);
	return di ?: lbr_fetcher__debuginfo(fetcher, build_id, "the kernel");
}

static int find_source(struct lbr_images *images, struct lbr_image *kernel)
{
	const struct lbr_source_search search = {
		.given = images->source_dir,
		.symfs = images->symfs ?: "",
		.release = kernel->release,
		.kernel = kernel->debuginfo,
		.fetcher = &images->fetcher,
	};

	/* Set the root now, so that add_module() can copy it. */
	lbr_debuginfo__root(kernel->debuginfo);
	lbr_source_tree__find(&kernel->source, &search);
	return lbr_array__push(&kernel->source.builds, kernel->debuginfo);
}

/* The image of a recording's kernel, which may lack DWARF or source. NULL if out of memory. */
struct lbr_image *lbr_images__kernel(struct lbr_images *images, const char *release,
				     const char *build_id)
{
	struct lbr_image *kernel = find_image(images, build_id);

	images->vmlinux_used |= images->vmlinux && kernel == images->all.at[0];
	if (!kernel) {
		kernel = add_image(images, build_id,
				   find_kernel(images, &images->fetcher, release, build_id));
		if (!kernel)
			return NULL;
		kernel->fetch_error = images->fetcher.error;
	}
	if (kernel->release)
		return kernel;
	/* This cannot be cut short, so do it before there is any deadline. */
	if (kernel->debuginfo)
		lbr_debuginfo__index_units(kernel->debuginfo);
	kernel->release = strdup(release);
	if (!kernel->release || (kernel->debuginfo && find_source(images, kernel)))
		return NULL;
	return kernel;
}

/* libdw unpacks a module and relocates all of its DWARF in one call, which can take seconds. */
struct module_search {
	struct lbr_slow_call	call;
	char			*symfs, *release, *name, *build_id, *vmlinux;
	struct lbr_debuginfo	*found;
};

static void run_search(struct lbr_slow_call *call)
{
	struct module_search *s = container_of(call, struct module_search, call);

	if (s->symfs && s->release && s->name && s->build_id)
		s->found = lbr_debuginfo__find_module(s->symfs, s->release, s->name, s->build_id,
						      s->vmlinux);
}

static void free_search(struct lbr_slow_call *call)
{
	struct module_search *s = container_of(call, struct module_search, call);

	lbr_debuginfo__close(s->found);
	free(s->symfs);
	free(s->release);
	free(s->name);
	free(s->build_id);
	free(s->vmlinux);
	free(s);
}

/* The debug file of the module of @func, from the disk; or NULL. It may set images->is_late. */
static struct lbr_debuginfo *find_module(struct lbr_images *images, const char *release,
					 const struct lbr_debuginfo *kernel,
					 const struct lbr_func *func)
{
	struct module_search *s = malloc(sizeof(*s));
	struct lbr_debuginfo *di;

	if (!s)
		return NULL;
	*s = (struct module_search){
		.call = { .run = run_search, .discard = free_search },
		.symfs = strdup(images->symfs ?: ""), .release = strdup(release),
		.name = strdup(func->module), .build_id = strdup(func->build_id),
		.vmlinux = kernel ? strdup(kernel->path) : NULL,
	};
	if (!lbr_slow_call__run(&s->call, images->deadline)) {
		images->is_late = true;
		return NULL;
	}
	di = s->found;
	s->found = NULL;
	free_search(&s->call);
	return di;
}

static struct lbr_image *add_module(struct lbr_images *images, const char *release,
				    const struct lbr_debuginfo *kernel, const struct lbr_func *func)
{
	struct lbr_image *owner = kernel ? find_image(images, kernel->build_id) : NULL;
	struct lbr_debuginfo *di = find_module(images, release, kernel, func);
	struct lbr_image *image;

	if (images->is_late)
		return NULL;
	if (!di)
		di = lbr_fetcher__debuginfo(&images->fetcher, func->build_id, func->module);
	/* A module's DWARF does not show where the tree begins. Most are built with the kernel. */
	if (di && kernel && kernel->root)
		di->root = strdup(kernel->root);
	image = add_image(images, func->build_id, di);
	if (!image)
		return NULL;
	image->module = strdup(func->module);
	/* If the kernel's debug file is missing too, the hint about that gives the error. */
	if (kernel)
		image->fetch_error = images->fetcher.error;
	if (owner && image->debuginfo && lbr_array__push(&owner->source.builds, image->debuginfo))
		return NULL;
	return image;
}

/* The DWARF of the module that @func is in, or NULL. @kernel may be NULL too. */
struct lbr_debuginfo *lbr_images__module(struct lbr_images *images, const char *release,
					 const struct lbr_debuginfo *kernel,
					 const struct lbr_func *func)
{
	struct lbr_image *image;

	if (!func->build_id)
		return NULL;
	image = find_image(images, func->build_id);
	if (!image && !images->is_late && images->nr_modules++ < MAX_MODULES)
		image = add_module(images, release, kernel, func);
	return image ? image->debuginfo : NULL;
}

/* The running kernel's DWARF, or NULL. The caller closes it. */
struct lbr_debuginfo *lbr_images__open_running(const struct lbr_images *images)
{
	char id[SBUILD_ID_SIZE] = "";
	struct lbr_fetcher fetcher;
	struct lbr_debuginfo *di;
	struct utsname name;

	uname(&name);
	sysfs__sprintf_build_id(NULL, id);
	if (images->vmlinux)
		return lbr_debuginfo__open_matching(images->vmlinux, id);
	init_fetcher(images, &fetcher);
	di = find_kernel(images, &fetcher, name.release, id);
	lbr_fetcher__exit(&fetcher);
	return di;
}
