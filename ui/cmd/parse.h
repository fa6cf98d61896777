/* SPDX-License-Identifier: GPL-2.0 */
/* Callbacks for parse_options(). On a bad value they exit with LBR_STATUS_USAGE. */
#ifndef __LBRSNAP_PARSE_H
#define __LBRSNAP_PARSE_H

#include <subcmd/parse-options.h>

#define LBR_STATUS_USAGE	129
#define LBR_STATUS_ERROR	255

int lbr_option__add_string(const struct option *opt, const char *arg, int unset);
int lbr_option__count(const struct option *opt, const char *arg, int unset);
int lbr_option__latency(const struct option *opt, const char *arg, int unset);
int lbr_option__engine(const struct option *opt, const char *arg, int unset);
int lbr_option__ids(const struct option *opt, const char *arg, int unset);
int lbr_option__branches(const struct option *opt, const char *arg, int unset);
int lbr_option__pages(const struct option *opt, const char *arg, int unset);
int lbr_option__debuginfod(const struct option *opt, const char *arg, int unset);
int lbr_option__deep(const struct option *opt, const char *arg, int unset);
int lbr_option__reruns(const struct option *opt, const char *arg, int unset);
int lbr_option__level(const struct option *opt, const char *arg, int unset);
int lbr_option__switch(const struct option *opt, const char *arg, int unset);

#endif /* __LBRSNAP_PARSE_H */
