/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the unit suite. Each goes on after a failed expectation, and fails at its end. */
#ifndef __LBRSNAP_UNIT_H
#define __LBRSNAP_UNIT_H

#include <stdbool.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/types.h>

bool lbr_unit__expect(bool holds, const char *file, int line, const char *what);
bool lbr_unit__expect_text(const char *found, const char *wanted, bool whole, const char *file,
			   int line);

/* Each is true if it held. A text may be NULL. */
#define expect(condition)	lbr_unit__expect(condition, __FILE__, __LINE__, #condition)
#define expect_text(found, wanted) \
	lbr_unit__expect_text(found, wanted, true, __FILE__, __LINE__)
#define expect_part(found, wanted) \
	lbr_unit__expect_text(found, wanted, false, __FILE__, __LINE__)

void lbr_unit__access(void);
void lbr_unit__args(void);
void lbr_unit__below(void);
void lbr_unit__budget(void);
void lbr_unit__dead_code(void);
void lbr_unit__cfg(void);
void lbr_unit__deadline(void);
void lbr_unit__drop(void);
void lbr_unit__errnos(void);
void lbr_unit__escaping(void);
void lbr_unit__filter(void);
void lbr_unit__items(void);
void lbr_unit__ksyms(void);
void lbr_unit__emulator(void);
void lbr_unit__keys(void);
void lbr_unit__knobs(void);
void lbr_unit__lines(void);
void lbr_unit__main_cause(void);
void lbr_unit__object(void);
void lbr_unit__trail(void);
void lbr_unit__packet(void);
void lbr_unit__recent(void);
void lbr_unit__recording(void);
void lbr_unit__secrets(void);
void lbr_unit__spec(void);
void lbr_unit__statement(void);
void lbr_unit__text(void);
void lbr_unit__tree(void);
void lbr_unit__trim(void);
void lbr_unit__values(void);
void lbr_unit__verdict(void);
void lbr_unit__workers(void);

#endif /* __LBRSNAP_UNIT_H */
