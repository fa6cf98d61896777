// SPDX-License-Identifier: GPL-2.0
/* Opens and closes perf's TUI, as the terminal and perf config allow. */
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

/* Without colours, slang shows every colour set in reverse video, which would hide the cursor. */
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

/*
 * Open the TUI. Returns false if text is to be printed instead. Unless @forced by --tui, the
 * setting tui.lbrsnap decides, or else tui.@command.
 */
bool lbr_terminal__open(const char *command, bool forced)
{
	const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
	struct tui_settings settings = { .command = command, .tui = true, .color = true };

	perf_config(read_setting, &settings);
	use_browser = forced || (use_browser < 0 ? settings.tui : use_browser);
	/* perf reads keys from stdin, and slang would exit if terminfo lacks $TERM. */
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

/* Make Ctrl-C a key. Until now it has raised SIGINT, so that it could stop the reading. */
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
