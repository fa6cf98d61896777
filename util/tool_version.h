/* SPDX-License-Identifier: GPL-2.0 */
/* Of perf lbrsnap itself, whichever perf it is built into. debian/changelog has the same. */
#ifndef __LBRSNAP_TOOL_VERSION_H
#define __LBRSNAP_TOOL_VERSION_H

#define LBR_VERSION "0.1"

#endif /* __LBRSNAP_TOOL_VERSION_H */
