// SPDX-License-Identifier: GPL-2.0
/* A signal handler sets this, and every slow step of the recorder polls it. */
#include "capture.h"

volatile int lbr_stop;
