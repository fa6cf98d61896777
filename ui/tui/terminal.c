// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>
#include <linux/string.h>
#include "terminal.h"
#include "ui/browser.h"
#include "ui/helpline.h"
#include "ui/libslang.h"
#include "ui/ui.h"
#include "util/color.h"
#include "util/config.h"

struct tui_settings {
	const char	*command;
	bool		tui, color;
};

static int read_setting(const char *name, const char *value, void *arg)
{
	struct tui_settings *settings = arg;

	if (strstarts(name, "tui.") && !strcmp(name + strlen("tui."), settings->command))
		settings->tui = perf_config_bool(name, value);
	else if (!strcmp(name, "color.ui"))
		settings->color = perf_config_colorbool(name, value, 1) > 0;
	return 0;
}

/* Left alone, slang shows every colour as reverse video, which hides the cursor. */
static void use_no_color(void)
{
	SLtt_Use_Ansi_Colors = 0;
	SLtt_set_mono(HE_COLORSET_TOP, NULL, SLTT_BOLD_MASK);
	SLtt_set_mono(HE_COLORSET_MEDIUM, NULL, 0);
	SLtt_set_mono(HE_COLORSET_NORMAL, NULL, 0);
	SLtt_set_mono(HE_COLORSET_SELECTED, NULL, SLTT_REV_MASK);
	SLtt_set_mono(HE_COLORSET_JUMP_ARROWS, NULL, 0);
	SLtt_set_mono(HE_COLORSET_ADDR, NULL, 0);
	SLtt_set_mono(HE_COLORSET_ROOT, NULL, SLTT_BOLD_MASK);
	SLsmg_touch_screen();
}

/* False if text is to be printed instead. Unless tui.lbrsnap is set, tui.@command decides. */
bool lbr_terminal__open(const char *command, bool forced)
{
	const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
	struct tui_settings settings = { .command = command, .tui = true, .color = true };

	perf_config(read_setting, &settings);
	use_browser = forced || (use_browser < 0 ? settings.tui : use_browser);
	/* perf takes keys from standard input, and slang exits on a terminal that it lacks. */
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !term || !strcmp(term, "dumb") ||
	    (use_browser && SLtt_initialize(term)))
		use_browser = 0;
	setup_browser(false);
	if (use_browser && (!SLtt_Use_Ansi_Colors || !settings.color || (no_color && *no_color)))
		use_no_color();
	if (use_browser)
		ui_helpline__push("Reading the recording...");
	return use_browser;
}

/* From here on, Ctrl-C is a key. */
void lbr_terminal__take_interrupt(void)
{
	SLang_reset_tty();
	SLang_init_tty(0, 0, 0);
	SLtty_set_suspend_state(true);
}

void lbr_terminal__close(void)
{
	ui__exit(false);
	use_browser = 0;
}
