#!/usr/bin/env python3
"""Runs a program in tmux, and writes its screen as an SVG or as text. `make picture` uses it.

    packaging/picture.py --size 80x24 --keys '3 f' -o flame.svg build/clrlens app.nettrace
"""
import argparse
import itertools
import os
import re
import shlex
import subprocess
import tempfile
import time
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from xml.sax.saxutils import escape

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN = 14, 8.43, 18, 13.5, 12
FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace"
PATIENCE_S, STILL_S = 60, 0.3

# Black, red, green, yellow, blue, magenta, cyan and white.
XTERM = "000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5"
TANGO = "2e3436 cc0000 4e9a06 c4a000 3465a4 75507b 06989a d3d7cf"
SOLARIZED = "073642 dc322f 859900 b58900 268bd2 d33682 2aa198 eee8d5"
# Text, background, and those eight.
THEMES = {
    "xterm-dark": f"e5e5e5 000000 {XTERM}",
    "xterm-light": f"000000 ffffff {XTERM}",
    "tango-dark": f"e6e6e6 171717 {TANGO}",
    "tango-light": f"2e3436 eeeeec {TANGO}",
    "solarized-dark": f"839496 002b36 {SOLARIZED}",
    "solarized-light": f"657b83 fdf6e3 {SOLARIZED}",
}
# Fonts leave gaps between these, so they are drawn: left, top, width and height in cells, and opacity.
SHAPES = {
    "█": (0, 0.1, 1, 0.8, 1), "▓": (0, 0.1, 1, 0.8, 0.8), "▒": (0, 0.1, 1, 0.8, 0.6), "░": (0, 0.1, 1, 0.8, 0.35),
    "─": (0, 0.48, 1, 0.06, 1), "│": (0.44, 0, 0.12, 1, 1), "▏": (0, 0, 0.125, 1, 1),
    **{glyph: (0, 1 - n / 8, 1, n / 8, 1) for n, glyph in enumerate("▁▂▃▄▅▆▇", 1)},
}


@dataclass(frozen=True)
class Style:
    colour: int | None = None
    background: int | None = None
    bold: bool = False
    dim: bool = False
    underline: bool = False
    reverse: bool = False


Cell = tuple[str, Style]


def capture(command: list[str], size: tuple[int, int], keys: list[str], coloured: bool) -> str:
    """The screen once the keys, by their tmux names, have been pressed."""
    with tempfile.TemporaryDirectory() as folder:
        def tmux(*arguments: str) -> str:
            return subprocess.run(["tmux", "-u", "-S", f"{folder}/socket", "-f", "/dev/null", *arguments],
                                  env={**os.environ, "LC_ALL": "C.UTF-8"}, check=True, capture_output=True,
                                  encoding="utf-8").stdout

        def wait_until_still(pattern: str) -> None:
            deadline, before = time.monotonic() + PATIENCE_S, None
            while (text := tmux("capture-pane", "-p")) != before or not re.search(pattern, text) or "Esc cancels" in text:
                if time.monotonic() > deadline or "Pane is dead" in text:
                    text = tmux("capture-pane", "-p", "-S", "-").strip()
                    raise SystemExit(f"{shlex.join(command)} shows no finished screen:\n{text}")
                before = text
                time.sleep(STILL_S)

        tmux("start-server", ";", "set", "-g", "status", "off", ";", "set", "-g", "remain-on-exit", "on", ";",
             "set", "-g", "default-terminal", "screen-256color", ";",
             "new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), shlex.join(command))
        try:
            wait_until_still("q quit")
            for key in keys:
                tmux("send-keys", "--", key)
                wait_until_still(r"\S\s*\n.*\S")
            return tmux("capture-pane", "-p", *(["-e", "-N"] if coloured else []))
        finally:
            tmux("kill-server")


def restyled(style: Style, parameters: str) -> Style:
    codes = (int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            style = Style()
        elif code in (1, 2, 4, 7):
            style = replace(style, **{{1: "bold", 2: "dim", 4: "underline", 7: "reverse"}[code]: True})
        elif 30 <= code <= 49:
            last = code % 10
            number = list(itertools.islice(codes, 2))[1] if last == 8 else None if last == 9 else last
            style = replace(style, colour=number) if code < 40 else replace(style, background=number)
    return style


def cells_of(screen: str) -> list[list[Cell]]:
    """A wide character is followed by an empty cell."""
    style, rows = Style(), []
    for line in screen.splitlines():
        row: list[Cell] = []
        for parameters, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                style = restyled(style, parameters)
                continue
            row.append((character, style))
            if unicodedata.east_asian_width(character) in "WF":
                row.append(("", style))
        rows.append(row)
    return rows


def colour_of(number: int, palette: list[str]) -> str:
    if number < 16:
        return palette[number % 8]
    if number >= 232:
        return f"{8 + 10 * (number - 232):02x}" * 3
    levels = [(number - 16) // 6**power % 6 for power in (2, 1, 0)]
    return "".join(f"{level and 55 + 40 * level:02x}" for level in levels)


def rectangle(left: float, top: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    faded = f' opacity="{opacity:g}"' if opacity < 1 else ""
    return (f'<rect x="{left * CELL_WIDTH:.2f}" y="{top * CELL_HEIGHT:.2f}" width="{width * CELL_WIDTH:.2f}" '
            f'height="{height * CELL_HEIGHT:.2f}" fill="#{colour}"{faded}/>')


def draw_run(x: int, y: int, characters: list[str], style: Style, theme: list[str]) -> list[str]:
    """Each phrase is stretched to its cells, so that columns line up in any monospaced font."""
    ink = theme[0] if style.colour is None else colour_of(style.colour, theme[2:])
    paper = theme[1] if style.background is None else colour_of(style.background, theme[2:])
    if style.reverse:
        ink, paper = paper, ink
    opacity = 0.6 if style.dim else 1
    parts = [rectangle(x, y, len(characters), 1, paper)] if paper != theme[1] else []
    if style.underline:
        parts.append(rectangle(x, y + 0.9, len(characters), 0.06, ink))
    text = "".join(character or "\0" for character in characters)
    shapes = "".join(SHAPES)
    for found in re.finditer(f"([{shapes}])\\1*|[^ {shapes}]+(?: [^ {shapes}]+)*", text):
        left, length = x + found.start(), len(found[0])
        if found[1]:
            inset, top, width, height, shade = SHAPES[found[1]]
            spans = [(left, length)] if width == 1 else [(left + n + inset, width) for n in range(length)]
            parts += [rectangle(at, y + top, breadth, height, ink, shade * opacity) for at, breadth in spans]
        else:
            looks = (' font-weight="bold"' if style.bold else "") + (f' opacity="{opacity}"' if style.dim else "")
            parts.append(f'<text x="{left * CELL_WIDTH:.2f}" y="{y * CELL_HEIGHT + BASELINE}" '
                         f'textLength="{length * CELL_WIDTH:.2f}" fill="#{ink}"{looks}>'
                         f'{escape(found[0].replace(chr(0), ""))}</text>')
    return parts


def svg_of(screen: str, size: tuple[int, int], theme_name: str) -> str:
    theme = THEMES[theme_name].split()
    width, height = round(size[0] * CELL_WIDTH) + 2 * MARGIN, size[1] * CELL_HEIGHT + 2 * MARGIN
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             f'viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}">',
             f'<rect width="{width}" height="{height}" rx="6" fill="#{theme[1]}"/>',
             f'<g transform="translate({MARGIN} {MARGIN})" shape-rendering="crispEdges">']
    for y, row in enumerate(cells_of(screen)):
        x = 0
        for style, run in itertools.groupby(row, key=lambda cell: cell[1]):
            characters = [character for character, _ in run]
            parts += draw_run(x, y, characters, style, theme)
            x += len(characters)
    return "\n".join([*parts, "</g>", "</svg>", ""])


def size_of(text: str) -> tuple[int, int]:
    columns, rows = text.split("x")
    return int(columns), int(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=size_of, default=(80, 24), metavar="COLUMNSxROWS")
    parser.add_argument("--theme", choices=THEMES, default="tango-dark")
    parser.add_argument("--keys", type=str.split, default=[], help="tmux's names, with blanks between them")
    parser.add_argument("-o", "--output", type=Path, required=True, help="text, unless it ends in .svg")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    if not given.command:
        parser.error("name the program to run")
    as_svg = given.output.suffix == ".svg"
    screen = capture(given.command, given.size, given.keys, as_svg)
    given.output.write_text(svg_of(screen, given.size, given.theme) if as_svg else screen, encoding="utf-8")


if __name__ == "__main__":
    main()
