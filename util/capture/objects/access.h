/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's generic_permission(), on copies of a file's owner, mode and ACL. */
#ifndef __LBRSNAP_ACCESS_H
#define __LBRSNAP_ACCESS_H

#include <stdbool.h>
#include "lbrsnap/bpf_skel/lbrsnap_objects.h"

struct lbr_denial {
	int				lacks;	/* of R_OK, W_OK and X_OK; 0 if it is allowed */
	/* The entry of the ACL that applied, and the mask if that is what took the right away. */
	const struct lbrsnap_acl_entry	*entry, *mask;
};

struct lbr_denial lbr_caller__access(const struct lbrsnap_caller *caller,
				     const struct lbrsnap_node *node, int wanted);
bool lbr_caller__may_override(const struct lbrsnap_caller *caller, const struct lbrsnap_node *node,
			      int capability);

#endif /* __LBRSNAP_ACCESS_H */
