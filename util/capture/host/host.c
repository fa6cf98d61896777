// SPDX-License-Identifier: GPL-2.0
/* Each message says what is missing, and then what the user can do about it. */
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include "lbrsnap/util/compat.h"
#include "lbrsnap/util/given.h"
#include "host.h"
#include "util/cap.h"

#define PMUS		"/sys/bus/event_source/devices/"
/* The inode numbers of the initial namespaces are fixed. */
#define USER_NS_INODE	0xeffffffd
#define PID_NS_INODE	0xeffffffc
#define TRY_PROBES	" '--engine exit' needs no LBR, nor does '--engine probe' with a target."

static bool is_capable(int cap)
{
	bool used_root;

	return perf_cap__capable(cap, &used_root) || perf_cap__capable(CAP_SYS_ADMIN, &used_root);
}

bool lbr_host__is_older_than(int major, int minor)
{
	struct utsname name;
	char *rest;
	long found;

	if (uname(&name))
		return false;
	found = strtol(name.release, &rest, 10);
	return found < major || (found == major && *rest && strtol(rest + 1, NULL, 10) < minor);
}

enum cpuid_reg { EAX, EBX, ECX, EDX };

static bool cpuid_bit(unsigned int leaf, enum cpuid_reg reg, int bit)
{
	unsigned int regs[4];

	return __get_cpuid(leaf, &regs[0], &regs[1], &regs[2], &regs[3]) && regs[reg] >> bit & 1;
}

bool lbr_host__is_amd(void)
{
	unsigned int vendor;

	__get_cpuid_max(0, &vendor);
	return vendor == signature_AMD_ebx;
}

static bool is_virtual(void)
{
	return cpuid_bit(1, ECX, 31);
}

bool lbr_host__is_emulated(void)
{
	unsigned int most, name[3];

	__cpuid(0x40000000, most, name[0], name[1], name[2]);
	return is_virtual() && !memcmp(name, "TCGTCGTCGTCG", sizeof(name));
}

/* The number of entries in the LBR, or 0 if the kernel knows of no LBR. */
int lbr_host__lbr_depth(void)
{
	int depth = 0;

	if (filename__read_int(PMUS "cpu/caps/branches", &depth))
		filename__read_int(PMUS "cpu_core/caps/branches", &depth);
	return depth;
}

static bool is_initial_namespace(const char *kind, ino_t inode)
{
	char path[64];
	struct stat st;

	scnprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
	return stat(path, &st) || st.st_ino == inode;
}

int lbr_host__check_privileges(struct lbr_problem *problem)
{
	bool bpf = is_capable(CAP_BPF), perfmon = is_capable(CAP_PERFMON);
	const char *lacking = "both";

	if (!is_initial_namespace("user", USER_NS_INODE))
		return lbr_problem__set(problem, -EPERM,
			"This process is in a user namespace, where not even root may trace the kernel. Run it on the host.");
	if (bpf && perfmon)
		return 0;
	if (bpf)
		lacking = "CAP_PERFMON";
	else if (perfmon)
		lacking = "CAP_BPF";
	return lbr_problem__set(problem, -EPERM,
		"Tracing the kernel needs root, or CAP_BPF and CAP_PERFMON, and this process lacks %s. Run it with sudo.",
		lacking);
}

int lbr_host__check_lockdown(struct lbr_problem *problem)
{
	char *modes = NULL;
	size_t len;
	bool locked = !sysfs__read_str("kernel/security/lockdown", &modes, &len) &&
		      memmem(modes, len, "[confid", 7);

	free(modes);
	return !locked ? 0 : lbr_problem__set(problem, -EPERM,
		"The kernel is in confidentiality lockdown, which forbids BPF and perf to read it. Boot with lockdown=integrity.");
}

int lbr_host__check_btf(struct lbr_problem *problem)
{
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		return lbr_problem__set(problem, -EOPNOTSUPP,
			"This kernel has no BTF (/sys/kernel/btf/vmlinux), which fentry needs. Use one built with CONFIG_DEBUG_INFO_BTF=y.");
	return 0;
}

bool lbr_host__is_in_pid_namespace(void)
{
	return !is_initial_namespace("pid", PID_NS_INODE);
}

bool lbr_host__has_kprobes(void)
{
	return !access(PMUS "kprobe", F_OK);
}

int lbr_host__check_kprobes(struct lbr_problem *problem)
{
	char *path;
	int err;

	if (!lbr_host__has_kprobes())
		return lbr_problem__set(problem, -EOPNOTSUPP,
			"This kernel has no kprobes. Use one built with CONFIG_KPROBE_EVENTS=y, or '--engine exit'.");
	path = get_tracing_file("kprobe_events");
	err = path && !faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) ? 0 : -errno;
	put_tracing_file(path);
	if (err == -ENOENT)
		return lbr_problem__set(problem, err,
			"Probes are defined through tracefs, which is not mounted. Run 'mount -t tracefs none /sys/kernel/tracing'.");
	return !err ? 0 : lbr_problem__set(problem, err,
		"Probes are defined in tracefs's kprobe_events, which this user may not write. Run as root, or use '--engine exit'.");
}

int lbr_host__why_no_bpf(int err, struct lbr_problem *problem)
{
	if (err == -ENOSYS)
		return lbr_problem__set(problem, err,
			"This kernel has no BPF. Use one built with CONFIG_BPF_SYSCALL=y.");
	if (err == -EPERM)
		return lbr_problem__set(problem, err,
			"The kernel does not let this process load BPF programs. In a container or user namespace, run it on the host instead.");
	errno = -err;
	return lbr_problem__set(problem, err,
		"The kernel refused our BPF programs (%m). They need CONFIG_BPF_EVENTS and CONFIG_BPF_JIT, and no confidentiality lockdown; -v shows the verifier's log.");
}

int lbr_host__why_no_fentry(int err, struct lbr_problem *problem)
{
	if (err == -EPERM)
		return lbr_problem__set(problem, err,
			"This kernel loads our other BPF programs, but does not permit fentry and fexit, which every engine needs. That is a policy of the machine: ask its administrator, or record elsewhere.");
	errno = -err;
	return lbr_problem__set(problem, err,
		"An fexit program cannot be attached (%m). That needs CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS, and kernel.ftrace_enabled=1.");
}

int lbr_host__why_no_perf(int err, struct lbr_problem *problem)
{
	int paranoid = 0;

	sysctl__read_int("kernel/perf_event_paranoid", &paranoid);
	if (err == -EACCES && paranoid > 2)
		return lbr_problem__set(problem, err,
			"kernel.perf_event_paranoid is %d, at which this kernel lets only CAP_SYS_ADMIN use perf. Run 'sysctl kernel.perf_event_paranoid=2', or use sudo.",
			paranoid);
	errno = -err;
	return lbr_problem__set(problem, err, "The kernel refused a perf event (%m). %s",
				err == -EMFILE ? "Raise 'ulimit -n'." :
				"Check lockdown, seccomp and 'ulimit -l'; 'perf record -v true' says more.");
}

/* Zen 3 has branch sampling (BRS) and no LbrExtV2. */
static bool is_zen3(void)
{
	bool brs = cpuid_bit(0x80000008, EBX, 31), lbr_v2 = cpuid_bit(0x80000022, EAX, 1);

	return lbr_host__is_amd() && brs && !lbr_v2;
}

int lbr_host__why_no_snapshot(struct lbr_problem *problem)
{
	if (is_zen3())
		return lbr_problem__set(problem, -ENODEV,
			"This AMD CPU (Zen 3) has branch sampling (BRS), which cannot be snapshotted; the LBR came with Zen 4." TRY_PROBES);
	if (lbr_host__is_amd() && lbr_host__is_older_than(6, 10))
		return lbr_problem__set(problem, -ENODEV,
			"This kernel is too old to snapshot AMD's LBR, which takes Linux 6.10 or later." TRY_PROBES);
	return lbr_problem__set(problem, -ENODEV,
		"This kernel's PMU driver cannot snapshot this CPU's LBR." TRY_PROBES);
}

/* Explain why the LBR's event did not open. Returns -ENODEV if the hardware is lacking. */
int lbr_host__why_no_event(int err, struct lbr_problem *problem)
{
	if (access(PMUS "cpu", F_OK) && access(PMUS "cpu_core", F_OK))
		return lbr_problem__set(problem, -ENODEV, "%s" TRY_PROBES, is_virtual() ?
			"This virtual machine has no PMU, so it has no LBR: the hypervisor hides it." :
			"The kernel found no PMU on this machine, so there is no LBR.");
	if (is_zen3() ||
	    (lbr_host__is_amd() && lbr_host__lbr_depth() && lbr_host__is_older_than(6, 10)))
		return lbr_host__why_no_snapshot(problem);
	if (!lbr_host__lbr_depth())
		return lbr_problem__set(problem, -ENODEV, "%s" TRY_PROBES, is_virtual() ?
			"This virtual machine has counters but no LBR: the hypervisor does not pass it on." :
			"This CPU has no LBR that the kernel can use; AMD's came with Zen 4.");
	if (err == -EACCES || err == -EPERM)
		return lbr_host__why_no_perf(err, problem);
	if (err == -EBUSY)
		return lbr_problem__set(problem, err,
			"Another user holds the LBR with another filter, or every counter. Stop it, or give both the same -j." TRY_PROBES);
	errno = -err;
	return lbr_problem__set(problem, err,
		"This CPU's LBR does not take that event and branch filter (%m). Leave out -e and -j, or see 'perf lbrsnap check'.");
}

static bool is_executable(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return false;
	errno = EACCES;
	return S_ISREG(st.st_mode) && !access(path, X_OK);
}

/* Would execvp() find @program? If so, @path says where, and if not, errno says why. */
bool lbr_host__find_program(const char *program, char path[PATH_MAX])
{
	const char *folders = lbr_given__variable("PATH") ?: "/bin:/usr/bin";

	scnprintf(path, PATH_MAX, "%s", program);
	if (strchr(program, '/'))
		return is_executable(program);
	for (const char *dir = folders;; dir += strcspn(dir, ":") + 1) {
		int len = strcspn(dir, ":");

		scnprintf(path, PATH_MAX, "%.*s%s%s", len, dir, len ? "/" : "", program);
		if (is_executable(path))
			return true;
		errno = ENOENT;
		if (!dir[len])
			return false;
	}
}
