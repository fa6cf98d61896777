// SPDX-License-Identifier: GPL-2.0
/* DWARF lists the constants that a variable takes. That shows who had the error, and when. */
#include <dwarf.h>
#include "lbrsnap/util/errnos.h"
#include "spot.h"

/* The constants that a function's variables take at one address. */
struct bindings {
	u64	pc;
	s32	error;
	bool	may_be_older;	/* a value that was taken earlier and is still held counts too */
	bool	has_error, has_other;
};

static bool read_constant(const Dwarf_Op *ops, size_t nr, s32 *value)
{
	if (nr != 2 || ops[1].atom != DW_OP_stack_value)
		return false;
	if (ops->atom >= DW_OP_lit0 && ops->atom <= DW_OP_lit31)
		*value = ops->atom - DW_OP_lit0;
	else
		*value = ops->number;
	return ops->atom >= DW_OP_const1u && ops->atom <= DW_OP_lit31;
}

/* A value that lasts for no instruction is listed too, with an empty range. */
static void add_bindings(struct bindings *found, Dwarf_Die *variable)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute attr;
	ptrdiff_t next = 0;
	Dwarf_Op *ops;
	size_t nr;
	s32 value;

	if (!dwarf_attr(variable, DW_AT_location, &attr))
		return;
	while ((next = dwarf_getlocations(&attr, next, &base, &start, &end, &ops, &nr)) > 0) {
		bool is_held = found->may_be_older && start < found->pc && found->pc < end;

		if ((start != found->pc && !is_held) || !read_constant(ops, nr, &value))
			continue;
		found->has_error |= value == found->error;
		found->has_other |= value != found->error;
	}
}

static void find_bindings(struct bindings *found, Dwarf_Die scope)
{
	Dwarf_Die child;

	for (int end = dwarf_child(&scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_variable)
			add_bindings(found, &child);
		else if (dwarf_tag(&child) == DW_TAG_lexical_block)
			find_bindings(found, child);
	}
}

/* False unless the site's error was made by loading a constant. */
static bool read_error(const struct lbr_site *site, s32 *error)
{
	u32 made = lbr_cfg__index(site->cfg, site->made_at);
	const struct lbr_op *maker = made == LBR_NO_INSN ? NULL : lbr_cfg__op(site->cfg, made);

	if (!maker || !lbr_op__moves_constant(maker))
		return false;
	*error = maker->src.num;
	return lbr_is_errno(*error);
}

/* Has the helper at @call the error ready at the jump, as after "err = -ENOSPC;"? */
bool lbr_scene__helper_holds_error(const struct lbr_scene *scene, const struct lbr_spot *call)
{
	struct bindings found = { .pc = call->chain->pc, .may_be_older = true };

	if (!read_error(scene->site, &found.error))
		return false;
	find_bindings(&found, call->helper->die);
	return found.has_error;
}

/*
 * The jump is within a helper whose result @call keeps. Is the error that very result? Then
 * a variable has it as soon as the jump is taken. If the caller made the error from another
 * result, that one would be there as well.
 */
bool lbr_scene__receives_error(const struct lbr_scene *scene, const struct lbr_spot *call)
{
	const struct lbr_site *site = scene->site;
	struct bindings found = {};
	u32 side;

	if (site->taken < 0 || !read_error(site, &found.error))
		return false;
	if (!call->statement || call->helper->returns != LBR_RETURNS_INT || call->helper->in_header)
		return false;
	side = lbr_cfg__side(site->cfg, site->idx, site->taken);
	if (side == LBR_NO_INSN)
		return false;
	found.pc = lbr_scene__chain_at(scene, side)->pc;
	find_bindings(&found, call->at.die);
	return found.has_error && !found.has_other;
}
