// SPDX-License-Identifier: GPL-2.0
/* The parser of /proc/kallsyms, look-ups by address, and symbols that are added later. */
#include <stdio.h>
#include <unistd.h>
#include "lbrsnap/util/capture/host/ksyms.h"
#include "lbrsnap/util/capture/target/origins.h"
#include "lbrsnap/util/name_glob.h"
#include "unit.h"

#define TEXT	0xffffffff81000000
#define MODULE	0xffffffffc0000000

/* As the kernel writes it: a module's symbols come last, and in any order. */
static const char kallsyms[] =
	"ffffffff81000000 T _text\n"
	"ffffffff81000100 T __pfx___x64_sys_sync\n"
	"ffffffff81000110 t __do_sys_sync\n"
	"ffffffff81000110 T __ia32_sys_sync\n"
	"ffffffff81000110 T __x64_sys_sync\n"
	"ffffffff81000180 t __pfx_helper\n"
	"ffffffff81000190 t __pi_helper\n"
	"ffffffff81000190 t helper\n"
	"ffffffff81000200 T _etext\n"
	"ffffffff82000000 D jiffies\n"
	"ffffffff82000100 b kprobe_table\n"
	"ffffffff83000000 T start_kernel\n"
	"ffffffffc0000040 t second\t[fake]\n"
	"ffffffffc0002000 d __this_module\t[fake]\n"
	"ffffffffc0000000 t helper\t[fake]\n"
	"ffffffffc0000100 t newcomer\t[unlisted]\n"
	"ffffffffc0004000 t elder\t[old]\n"
	"ffffffffc0004020 T fake_init\t[fake]\n"
	"ffffffffc0000020 T old_init\t[old]\n"
	"ffffffffc0010000 t bpf_prog_0\t[bpf]\n"
	"ffffffffc0020000 t ftrace_trampoline\t[__builtin__ftrace]\n";

static int load(struct lbr_ksyms *ksyms, const char *text)
{
	char path[] = "/tmp/lbrsnap-kallsyms.XXXXXX";
	int fd = mkstemp(path), err;

	*ksyms = (struct lbr_ksyms){};
	expect(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text));
	expect(!lbr_array__push(&ksyms->modules, ((struct lbr_module){ .name = "fake" })));
	expect(!lbr_array__push(&ksyms->modules, ((struct lbr_module){ .name = "old" })));
	err = lbr_ksyms__read_symbols(ksyms, path);
	close(fd);
	unlink(path);
	return err;
}

static const char *name_at(const struct lbr_ksyms *ksyms, u64 addr)
{
	const struct lbr_ksym *sym = lbr_ksyms__find(ksyms, addr);

	return sym ? lbr_ksym__name(sym) : NULL;
}

static void test_look_ups(const struct lbr_ksyms *ksyms)
{
	const struct lbr_ksym *alias = lbr_ksyms__by_name(ksyms, "__do_sys_sync");
	const struct lbr_ksym *in_module = lbr_ksyms__find(ksyms, MODULE + 0x3f);

	expect(ksyms->text == TEXT && ksyms->text_end == TEXT + 0x200);
	expect_text(name_at(ksyms, TEXT + 0x110), "__x64_sys_sync");
	expect_text(name_at(ksyms, TEXT + 0x17f), "__x64_sys_sync");
	expect(alias && alias->addr == TEXT + 0x110 && !alias->size);
	/* Padding, the end of the text, and code that was freed after boot. */
	expect_text(name_at(ksyms, TEXT + 0x180), NULL);
	expect_text(name_at(ksyms, TEXT + 0x200), NULL);
	expect(!lbr_ksyms__by_name(ksyms, "start_kernel"));

	expect(in_module && in_module->addr == MODULE && in_module->size == 0x40);
	expect_text(in_module ? lbr_ksyms__module_name(ksyms, in_module) : NULL, "fake");
	/* ftrace still lists init functions where other modules lie by now. */
	expect_text(name_at(ksyms, MODULE + 0x4030), "elder");
	expect_text(name_at(ksyms, MODULE + 0x30), "helper");
	/* A module that came after their list was read is not taken for the kernel. */
	expect_text(name_at(ksyms, MODULE + 0x100), NULL);
	expect_text(name_at(ksyms, MODULE + 0x10000), "bpf_prog_0");
	expect_text(name_at(ksyms, MODULE + 0x20000), "ftrace_trampoline");
	expect(lbr_ksyms__landmark(ksyms, "kprobe_table", 0) == 0xffffffff82000100);
	expect(lbr_ksyms__landmark(ksyms, "__this_module", 1) == MODULE + 0x2000);
}

static void test_names(const struct lbr_ksyms *ksyms)
{
	const struct lbr_ksym *first = lbr_ksyms__by_name(ksyms, "helper");
	size_t nr = 0;

	/* A module's function of the same name comes later, and leaves the name unambiguous. */
	expect(first && first->addr == TEXT + 0x190 && !lbr_ksyms__is_ambiguous(ksyms, first));
	lbr_ksyms__for_each_named(ksyms, sym, "helper.cold", strlen("helper"))
		expect(sym->addr == (nr++ ? MODULE : TEXT + 0x190));
	expect(nr == 2);
	expect(!lbr_ksyms__by_name(ksyms, "helpe"));
}

/* Each address is looked up first, so that a stale hint would show. */
static void test_new_code(struct lbr_ksyms *ksyms)
{
	expect_text(name_at(ksyms, TEXT + 0x150), "__x64_sys_sync");
	expect_text(name_at(ksyms, TEXT + 0x1f0), "helper");
	expect(!lbr_ksyms__insert(ksyms, TEXT + 0x140, 0x60, "bpf_prog_1"));
	expect_text(name_at(ksyms, TEXT + 0x13f), "__x64_sys_sync");
	expect_text(name_at(ksyms, TEXT + 0x150), "bpf_prog_1");
	expect_text(name_at(ksyms, TEXT + 0x1f0), NULL);

	expect(lbr_ksyms__room_at(ksyms, TEXT + 0x130, 4096) == 0x10);
	expect(!lbr_ksyms__insert(ksyms, TEXT + 0x140, 0x10, "bpf_prog_2"));
	expect_text(name_at(ksyms, TEXT + 0x140), "bpf_prog_2");
	expect_text(name_at(ksyms, TEXT + 0x150), NULL);

	/* The index by name follows. */
	expect(!lbr_ksyms__by_name(ksyms, "bpf_prog_1"));
	expect(lbr_ksyms__by_name(ksyms, "helper") == lbr_ksyms__find(ksyms, MODULE));
	expect(!lbr_ksyms__insert(ksyms, TEXT + 0x160, 0x10, "bpf_prog_2"));
	expect(lbr_ksyms__is_ambiguous(ksyms, lbr_ksyms__find(ksyms, TEXT + 0x160)));
}

static void test_patterns(void)
{
	static const char *const patterns[] = {
		"rcu_*", "*_idle", "*_nmi_*", "_raw_*lock*", "lock_acquire", "bpf_trampoline_[0-9]*",
	};
	static const char *const names[] = {
		"rcu_", "rcu", "do_idle", "do_idle_idle", "do_idler", "_idle", "a_n_nmi_b", "a_nmi",
		"_raw_spin_lock", "_raw_spin", "lock_acquire", "lock_acquired", "bpf_trampoline_64",
		"bpf_trampoline_get", "",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(names); j++)
			expect(lbr_name__matches(names[j], patterns[i]) ==
			       strglobmatch(names[j], patterns[i]));
	}
}

static void test_listed_sites(void)
{
	struct lbr_origin found[] = {
		{ .addr = TEXT }, { .addr = TEXT + 0x40 }, { .addr = MODULE },
	};
	u64 listed[] = { TEXT, TEXT + 0x50, MODULE + LBR_ENDBR_LEN };
	struct lbr_origins origins = { .all = { found, ARRAY_SIZE(found) } };
	const struct lbr_ftrace_sites sites = { .all = { listed, ARRAY_SIZE(listed) } };

	expect(lbr_origins__compare_sites(&origins, &sites));
	expect(!found[0].lacks_site && found[1].lacks_site && !found[2].lacks_site);
	expect(!lbr_origins__compare_sites(&origins, &sites) && origins.nr_without_site == 1);
}

void lbr_unit__ksyms(void)
{
	struct lbr_ksyms ksyms;

	if (expect(!load(&ksyms, kallsyms))) {
		test_look_ups(&ksyms);
		test_names(&ksyms);
		test_new_code(&ksyms);
	}
	lbr_ksyms__exit(&ksyms);
	test_patterns();
	test_listed_sites();

	/* Under kptr_restrict, every address reads as 0. */
	expect(load(&ksyms, "0000000000000000 T _text\n0000000000000000 T f\n") == -ENODATA);
	lbr_ksyms__exit(&ksyms);
}
