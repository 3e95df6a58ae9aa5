#include "tui/terminal.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "model/core/clock.h"
#include "tui/terminfo.h"

enum { ESCAPE_DELAY_MS = 25, LONGEST_COPY = 70000 };

static const int quit_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static atomic_int quit_signal;

static struct {
    SCREEN *screen;
    FILE *keys;
    Charset charset;
    bool colour, has_256;
    ARRAY(int) waiting; /* keys that came during long work */
    size_t next_waiting;
} terminal;

static void note_quit(int signal_number)
{
    quit_signal = signal_number;
}

static void leave_screen(void)
{
    if (terminal.screen && !isendwin())
        endwin();
}

/* A tone's text has the colour pair of its number. */
enum { FIRST_BOX_PAIR = TONE_COUNT, SELECTED_BOX_PAIR = 2 * TONE_COUNT };

/* We cannot know the background, and the basic colours differ by palette: xterm's green is lost on
 * white, and its red on black. These have a contrast of about 3 or more on both. */
static void define_256_colours(short background)
{
    enum { BLACK = 16, WHITE = 231, PURPLE = 90 };
    static const struct {
        short text, box;
    } colours[TONE_COUNT] = {
        [TONE_PLAIN] = {0, 250},   [TONE_QUIET] = {244, 246}, [TONE_STRONG] = {0, 250},
        [TONE_GOOD] = {64, 114},   [TONE_BAD] = {167, 210},   [TONE_DOUBT] = {136, 179},
        [TONE_ACCENT] = {32, 110},
    };
    for (int tone = 0; tone < TONE_COUNT; tone++) {
        if (colours[tone].text)
            init_pair((short)tone, colours[tone].text, background);
        init_pair((short)(FIRST_BOX_PAIR + tone), BLACK, colours[tone].box);
    }
    init_pair(SELECTED_BOX_PAIR, WHITE, PURPLE);
}

static void start_colours(void)
{
    static const short basic[TONE_COUNT] = {[TONE_GOOD] = COLOR_GREEN,
                                            [TONE_BAD] = COLOR_RED,
                                            [TONE_DOUBT] = COLOR_YELLOW,
                                            [TONE_ACCENT] = COLOR_CYAN};
    const char *no_colour = getenv("NO_COLOR");
    terminal.colour = (!no_colour || !*no_colour) && has_colors() && start_color() == OK;
    terminal.has_256 = terminal.colour && COLORS == 256;
    if (!terminal.colour)
        return;
    short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
    if (terminal.has_256)
        define_256_colours(background);
    for (int tone = TONE_GOOD; !terminal.has_256 && tone < TONE_COUNT; tone++)
        init_pair((short)tone, basic[tone], background);
}

bool terminal_open(Error *error)
{
    /* Standard input may have carried the trace. */
    terminal.keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keys)
        return error_set(
            error,
            "there is no terminal to read keys from; use a command, such as `clrlens overview`");
    struct sigaction action = {.sa_handler = note_quit};
    for (size_t i = 0; i < COUNT_OF(quit_signals); i++)
        sigaction(quit_signals[i], &action, NULL);
    /* A newterm that fails leaks. */
    terminal.screen = terminfo_knows_terminal() ? newterm(NULL, stdout, terminal.keys) : NULL;
    if (!terminal.screen)
        return error_set(error,
                         "the terminal type '%.100s' is unknown here; set TERM=xterm, or use a "
                         "command, such as `clrlens overview`",
                         getenv("TERM"));
    atexit(leave_screen);
    terminal.charset = charset_of_locale();
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    idlok(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    start_colours();
    return true;
}

void terminal_close(void)
{
    leave_screen();
    delscreen(terminal.screen);
    terminal.screen = NULL;
    ARRAY_FREE(terminal.waiting);
    if (terminal.keys != stdin)
        fclose(terminal.keys);
    if (quit_signal) {
        signal(quit_signal, SIG_DFL);
        raise(quit_signal);
    }
}

bool terminal_is_open(void)
{
    return terminal.screen != NULL;
}

Charset terminal_charset(void)
{
    return terminal.charset;
}

static int read_key(void)
{
    wint_t key = 0;
    if (quit_signal)
        return KEY_QUIT_NOW;
    int result = get_wch(&key);
    if (result == ERR)
        return KEY_NONE;
    if (result == OK)
        return key == '\n'                          ? '\r'
               : key == CONTROL('H') || key == 0x7F ? FUNCTION_KEY(KEY_BACKSPACE)
                                                    : (int)key;
    return key == KEY_ENTER ? '\r' : FUNCTION_KEY((int)key);
}

int terminal_poll_key(void)
{
    if (!quit_signal && terminal.next_waiting < terminal.waiting.count)
        return terminal.waiting.items[terminal.next_waiting++];
    terminal.next_waiting = terminal.waiting.count = 0;
    return read_key();
}

void terminal_keep_typed_keys(void)
{
    for (int key = 0; (key = read_key()) >= 0;)
        ARRAY_PUSH(terminal.waiting, key);
}

bool terminal_wants_to_cancel(void)
{
    int key = 0;
    while ((key = read_key()) >= 0 && key != KEY_ESCAPE)
        ARRAY_PUSH(terminal.waiting, key);
    if (key == KEY_ESCAPE)
        terminal.next_waiting = terminal.waiting.count;
    return key != KEY_NONE;
}

int terminal_wait(double until_ms)
{
    /* A terminal that is always readable and never gives a key has hung up. */
    enum { EMPTY_READS_AT_HANG_UP = 1000 };
    sigset_t held;
    sigset_t usual;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < COUNT_OF(quit_signals); i++)
        sigaddset(&held, quit_signals[i]);
    /* Held back between the last look and the sleep, so that none is missed. */
    sigprocmask(SIG_BLOCK, &held, &usual);
    int key = KEY_NONE;
    for (int empty_reads = 0; (key = terminal_poll_key()) == KEY_NONE;) {
        int fd = fileno(terminal.keys);
        fd_set readable;
        FD_ZERO(&readable);
        FD_SET(fd, &readable);
        double left_ms = isinf(until_ms) ? 0 : fmax(until_ms - clock_ms(), 0);
        struct timespec left = {(time_t)(left_ms / 1e3), (long)(fmod(left_ms, 1e3) * 1e6)};
        int ready = pselect(fd + 1, &readable, NULL, NULL, isinf(until_ms) ? NULL : &left, &usual);
        bool interrupted = ready < 0 && errno == EINTR;
        if (ready == 0)
            break;
        if (!interrupted && (!isatty(fd) || ++empty_reads == EMPTY_READS_AT_HANG_UP)) {
            key = KEY_QUIT_NOW;
            break;
        }
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return key;
}

int terminal_wait_key(void)
{
    return terminal_wait(INFINITY);
}

bool terminal_copy_safe(Slice safe)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t end = MIN(safe.len, (size_t)LONGEST_COPY);
    bool whole = end == safe.len;
    while (!whole && (safe.data[end] & 0xC0) == 0x80)
        end--;
    safe = slice_until(safe, end);
    fputs("\033]52;c;", stdout);
    for (size_t at = 0; at < safe.len; at += 3) {
        size_t count = MIN(safe.len - at, 3U);
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < count ? (uint8_t)safe.data[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            putchar(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
    fputs("\a", stdout);
    fflush(stdout);
    return whole;
}

bool terminal_copy(const char *text)
{
    /* What is pasted into a shell must be as harmless as what is shown. */
    Text safe = {0};
    display_add(&safe, slice_of(text), CHARSET_UTF8);
    bool whole = terminal_copy_safe(text_slice(&safe));
    text_free(&safe);
    return whole;
}

attr_t terminal_attributes(Tone tone)
{
    if (tone == TONE_QUIET ? terminal.has_256 : tone >= TONE_GOOD && terminal.colour)
        return (attr_t)COLOR_PAIR(tone);
    return tone == TONE_STRONG || tone == TONE_BAD ? A_BOLD : tone == TONE_QUIET ? A_DIM : A_NORMAL;
}

attr_t terminal_box_attributes(Tone tone, bool selected)
{
    if (terminal.has_256)
        return selected ? (attr_t)COLOR_PAIR(SELECTED_BOX_PAIR) | A_BOLD
                        : (attr_t)COLOR_PAIR(FIRST_BOX_PAIR + tone);
    attr_t text = terminal_attributes(tone);
    return selected ? A_REVERSE | A_BOLD : text & A_COLOR ? text | A_REVERSE : A_UNDERLINE;
}

int terminal_draw_safe_text(int y, int x, int width, Slice safe, attr_t attributes)
{
    Slice head = display_head(safe, width);
    if (!head.len)
        return 0;
    attrset((int)attributes);
    mvaddnstr(y, x, head.data, (int)head.len);
    attrset(A_NORMAL);
    return display_width(head);
}

int terminal_draw_text(int y, int x, int width, const char *text, attr_t attributes)
{
    Text safe = {0};
    display_add(&safe, slice_of(text), terminal.charset);
    display_clip(&safe, width, terminal.charset);
    int used = terminal_draw_safe_text(y, x, width, text_slice(&safe), attributes);
    text_free(&safe);
    return used;
}

int terminal_draw_line(int y, int x, int width, const Lines *lines, size_t line)
{
    const Line *which = &lines->lines.items[line];
    int used = 0;
    for (size_t i = 0; i < which->span_count; i++) {
        const Span *span = &lines->spans.items[which->first_span + i];
        used += terminal_draw_text(y, x + used, width - used, span->text,
                                   terminal_attributes(span->tone));
    }
    return used;
}

void terminal_draw_fill(int y, int x, int width, const char *glyph, attr_t attributes)
{
    Text run = {0};
    text_repeat(&run, glyph, width);
    terminal_draw_text(y, x, width, text_str(&run), attributes);
    text_free(&run);
}
