// SPDX-License-Identifier: GPL-2.0
/* Asks for 10,000 samples a second. */
#include <err.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/perf_event.h>

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr), .disabled = 1,
		.config = PERF_COUNT_SW_CPU_CLOCK, .freq = 1, .sample_freq = 10000,
		.sample_type = PERF_SAMPLE_IP,
	};

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "perf_event_open");
	return 0;
}
