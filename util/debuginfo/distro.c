// SPDX-License-Identifier: GPL-2.0
/* Identifies the distribution by os-release, and writes the install command that a hint shows. */
#include <stdio.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "distro.h"
#include "version.h"

/* A release comes from a recording, and the user will paste it into a shell. */
#define SAFE_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._~"

#define write_command(advice, ...) \
	scnprintf((advice)->command, sizeof((advice)->command), __VA_ARGS__)

static void use_apt(struct lbr_distro_advice *advice, const struct lbr_distro_need *need,
		    const char *debug_suffix, const char *source_suffix)
{
	int series = lbr_release__series_len(need->release);

	if (need->source_only)
		write_command(advice, "sudo apt install linux-source-%.*s%s%s%s", series,
			      need->release, source_suffix, *need->package ? "=" : "",
			      need->package);
	else
		write_command(advice, "sudo apt install linux-image-%s-%s linux-source-%.*s%s",
			      need->release, debug_suffix, series, need->release, source_suffix);
}

static void advise_debian(struct lbr_distro_advice *advice, const struct lbr_distro_need *need)
{
	use_apt(advice, need, "dbg", "");
	/* Debian's DWARF has relative paths, for which debuginfod serves no source. */
	if (need->source_only)
		advice->server = NULL;
}

static void advise_ubuntu(struct lbr_distro_advice *advice, const struct lbr_distro_need *need)
{
	use_apt(advice, need, "dbgsym", ".0");
	if (!need->source_only)
		advice->first = "add ddebs.ubuntu.com to apt's sources";
}

/* The debug package depends on the one with the source. */
static void advise_dnf(struct lbr_distro_advice *advice, const struct lbr_distro_need *need)
{
	write_command(advice, "sudo dnf debuginfo-install kernel-%s", need->release);
}

/* Ask for the file, since the name of Amazon's package changes with the kernel series. */
static void advise_amazon(struct lbr_distro_advice *advice, const struct lbr_distro_need *need)
{
	write_command(advice,
		      "sudo yum --enablerepo='*debuginfo' install /usr/lib/debug/lib/modules/%s/vmlinux",
		      need->release);
}

static void advise_suse(struct lbr_distro_advice *advice, const struct lbr_distro_need *need)
{
	const char *dash = strrchr(need->release, '-');
	const char *flavour = dash ? dash + 1 : "default";

	write_command(advice,
		      "sudo zypper --plus-content debug install kernel-%s-debuginfo kernel-%s-debugsource",
		      flavour, flavour);
}

static const struct distro {
	const char *id, *server;
	const char *newer_kernel;	/* where to get Linux 5.17 or later, or NULL */
	void (*advise)(struct lbr_distro_advice *advice, const struct lbr_distro_need *need);
} distros[] = {
	{ "debian", "https://debuginfod.debian.net",
	  "Debian 12 has one, and Debian 11 has it as the package linux-image-6.1-amd64",
	  advise_debian },
	{ "ubuntu", "https://debuginfod.ubuntu.com",
	  "Ubuntu 22.04 has one as the package linux-generic-hwe-22.04", advise_ubuntu },
	{ "fedora", "https://debuginfod.fedoraproject.org", NULL, advise_dnf },
	{ "centos", "https://debuginfod.centos.org",
	  "CentOS Stream 9 has what is needed", advise_dnf },
	{ "rhel", NULL, "RHEL 9.2 has what is needed", advise_dnf },
	{ "ol", NULL, "Oracle Linux 9 has one as UEK 8", advise_dnf },
	{ "amzn", NULL, "Amazon Linux 2023 has one", advise_amazon },
	{ "opensuse-tumbleweed", "https://debuginfod.opensuse.org", NULL, advise_suse },
	{ "suse", NULL, "SLES 15 SP6 and Leap 15.6 have one", advise_suse },
	{ "arch", "https://debuginfod.archlinux.org", NULL, NULL },
};

/* The first distribution in the list @ids that the table has, or NULL. Changes @ids. */
static const struct distro *find_distro(char *ids)
{
	const char *id;

	while ((id = strsep(&ids, " \"'\n"))) {
		for (size_t i = 0; i < ARRAY_SIZE(distros); i++) {
			if (!strcmp(id, distros[i].id))
				return &distros[i];
		}
	}
	return NULL;
}

static FILE *open_os_release(const char *symfs)
{
	char path[PATH_MAX];
	FILE *file;

	scnprintf(path, sizeof(path), "%s/etc/os-release", symfs);
	file = fopen(path, "re");
	if (file)
		return file;
	scnprintf(path, sizeof(path), "%s/usr/lib/os-release", symfs);
	return fopen(path, "re");
}

/* The distribution that ID names, or else the first known one in ID_LIKE, or NULL. */
static const struct distro *read_os_release(const char *symfs)
{
	const struct distro *own = NULL, *like = NULL;
	FILE *file = open_os_release(symfs);
	char line[LINE_MAX];

	if (!file)
		return NULL;
	while (fgets(line, sizeof(line), file)) {
		if (strstarts(line, "ID="))
			own = find_distro(line + strlen("ID="));
		else if (strstarts(line, "ID_LIKE="))
			like = find_distro(line + strlen("ID_LIKE="));
	}
	fclose(file);
	return own ?: like;
}

/* Say how to get what @need describes, on the system whose root is @symfs ("" for this one). */
void lbr_distro__advise(struct lbr_distro_advice *advice, const char *symfs,
			const struct lbr_distro_need *need)
{
	const struct distro *distro = read_os_release(symfs);
	const char *release = need->release;

	memset(advice, 0, sizeof(*advice));
	if (!distro)
		return;
	advice->server = distro->server;
	if (distro->advise && lbr_release__series_len(release) &&
	    !release[strspn(release, SAFE_IN_SHELL)])
		distro->advise(advice, need);
}

/* Where this machine's distribution has a kernel that can record, or NULL. */
const char *lbr_distro__newer_kernel(void)
{
	const struct distro *distro = read_os_release("");

	return distro ? distro->newer_kernel : NULL;
}
