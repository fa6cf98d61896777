// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel's release need not give the version of its source: every kernel of Debian 12's 6.1
 * series calls itself 6.1.0, and Ubuntu does the same. The banner in the vmlinux has the real
 * version, after the build number:
 *
 *	#1 SMP PREEMPT_DYNAMIC Debian 6.1.140-1 (2025-05-22)
 *	#45-Ubuntu SMP Fri Aug 30 12:02:04 UTC 2024 (Ubuntu 6.8.0-45.45-generic 6.8.12)
 *
 * RHEL and SUSE keep one version even in the Makefile, such as 5.14.0, through years of changes.
 * Such a version is called frozen here, and proves nothing about a tree.
 */
#include <ctype.h>
#include <stdio.h>
#include <linux/kernel.h>
#include "debugfile.h"
#include "version.h"

/* What a Debian version may hold. It is also safe in a command that the user pastes. */
#define PACKAGE_FORMAT "%64[-+.~0-9a-zA-Z]"

/* A banner is some 250 bytes long. */
#define MAX_BANNER 512

/* The length of the "6.12" in "6.12.5-amd64", or 0. */
int lbr_release__series_len(const char *release)
{
	int len = 0;

	if (!isdigit(*release) || sscanf(release, "%*[0-9].%*[0-9]%n", &len) < 0)
		return 0;
	return len;
}

/* Write the X.Y.Z at the start of @text to @upstream. "6.19~rc1" gives 6.19.0. */
static void read_upstream(char *upstream, const char *text)
{
	int series = lbr_release__series_len(text);
	char patch[8];
	bool has_patch = sscanf(text + series, ".%7[0-9]", patch) == 1;

	scnprintf(upstream, LBR_VERSION_LEN, "%.*s.%s", series, text, has_patch ? patch : "0");
}

/* Copy linux_banner to @banner. It is empty if the file has only DWARF, and no data. */
static void read_banner(struct lbr_debuginfo *kernel, char *banner)
{
	Dwarf_Addr bias, at = lbr_debuginfo__symbol(kernel, "linux_banner", LBR_ANY_SIZE);
	Elf_Scn *section = at ? dwfl_module_address_section(kernel->module, &at, &bias) : NULL;
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

	*banner = '\0';
	if (data && data->d_buf && at < data->d_size)
		strncat(banner, (char *)data->d_buf + at,
			min_t(size_t, data->d_size - at, MAX_BANNER - 1));
}

static bool parse_debian(struct lbr_version *version, const char *build)
{
	const char *at = strstr(build, " Debian ");

	if (!at || sscanf(at, " Debian " PACKAGE_FORMAT, version->package) != 1)
		return false;
	read_upstream(version->upstream, version->package);
	return true;
}

static bool parse_ubuntu(struct lbr_version *version, const char *build)
{
	const char *at = strstr(build, "(Ubuntu ");
	char upstream[LBR_VERSION_LEN], *flavour;

	if (!at || sscanf(at, "(Ubuntu " PACKAGE_FORMAT " %64s", version->package, upstream) != 2)
		return false;
	read_upstream(version->upstream, upstream);
	flavour = strchr(version->package, '-');
	if (flavour)
		*strchrnul(flavour + 1, '-') = '\0';
	return true;
}

void lbr_version__of_kernel(struct lbr_version *version, const char *release,
			    struct lbr_debuginfo *kernel)
{
	const char *rest = release + lbr_release__series_len(release), *build;
	char banner[MAX_BANNER];

	memset(version, 0, sizeof(*version));
	read_banner(kernel, banner);
	/* The compiler's version comes before the '#', and may name a distribution too. */
	build = strstr(banner, ") #");
	if (build && (parse_debian(version, build) || parse_ubuntu(version, build)))
		return;
	read_upstream(version->upstream, release);
	/* As in "5.14.0-427.el9". */
	version->frozen = !strncmp(rest, ".0-", 3) && isdigit(rest[3]);
}

/* Write the X.Y.Z in @makefile to @upstream. False unless it is the text of a top Makefile. */
bool lbr_version__of_makefile(const char *makefile, char *upstream)
{
	const char *at = strstr(makefile, "\nVERSION =");
	char major[8], minor[8], patch[8];

	if (!at || sscanf(at, " VERSION = %7[0-9] PATCHLEVEL = %7[0-9] SUBLEVEL = %7[0-9]",
			  major, minor, patch) != 3)
		return false;
	scnprintf(upstream, LBR_VERSION_LEN, "%s.%s.%s", major, minor, patch);
	return true;
}
