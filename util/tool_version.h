/* SPDX-License-Identifier: GPL-2.0 */
/* The version of perf lbrsnap, whichever perf it is built into. Keep debian/changelog in step. */
#ifndef __LBRSNAP_TOOL_VERSION_H
#define __LBRSNAP_TOOL_VERSION_H

#define LBR_VERSION "0.1"

#endif /* __LBRSNAP_TOOL_VERSION_H */
