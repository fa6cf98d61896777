// SPDX-License-Identifier: GPL-2.0
/* The one thing that a signal handler can tell every slow step of the recorder. */
#include "capture.h"

volatile int lbr_stop;
