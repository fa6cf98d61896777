/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An engine is a way to record branches. This is what a reader of recordings must know of each. The
 * recording side is in capture/engine/engine.h, and Documentation/architecture.md says how to add
 * one.
 */
#ifndef __LBRSNAP_ENGINES_H
#define __LBRSNAP_ENGINES_H

#include <stdbool.h>

/* The values are stored in recordings. */
enum lbr_engine {
	LBR_ENGINE_LBR,
	LBR_ENGINE_PROBE,
	LBR_ENGINE_EXIT,
	LBR_ENGINE_AUTO,	/* only in options, and always last */
};

struct lbr_engine_traits {
	const char	*name;
	bool		has_branches;
	/* It sees only the functions that have its probes, and names their indirect callees. */
	bool		uses_probes;
	/* Interrupts, traps and other tracers add their own branches to its branch stack. */
	bool		can_be_overwritten;
};

static inline const struct lbr_engine_traits *lbr_engine__traits(enum lbr_engine engine)
{
	static const struct lbr_engine_traits traits[] = {
		[LBR_ENGINE_LBR]   = { .name = "lbr", .has_branches = true,
				       .can_be_overwritten = true },
		[LBR_ENGINE_PROBE] = { .name = "probe", .has_branches = true, .uses_probes = true },
		[LBR_ENGINE_EXIT]  = { .name = "exit" },
		[LBR_ENGINE_AUTO]  = { .name = "auto" },
	};

	return &traits[engine];
}

static inline const char *lbr_engine__name(enum lbr_engine engine)
{
	return lbr_engine__traits(engine)->name;
}

static inline bool lbr_engine__has_branches(enum lbr_engine engine)
{
	return lbr_engine__traits(engine)->has_branches;
}

static inline bool lbr_engine__uses_probes(enum lbr_engine engine)
{
	return lbr_engine__traits(engine)->uses_probes;
}

static inline bool lbr_engine__can_be_overwritten(enum lbr_engine engine)
{
	return lbr_engine__traits(engine)->can_be_overwritten;
}

#endif /* __LBRSNAP_ENGINES_H */
