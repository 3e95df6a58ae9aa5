#include "views/page/cell.h"

#include <math.h>

#include "model/core/number.h"
#include "model/trace/code.h"

Cell cell_text(const char *text)
{
    return text && *text ? (Cell){.type = CELL_TEXT, .text = text} : UNKNOWN_CELL;
}

Cell cell_of(CellType type, double number)
{
    return isfinite(number) ? (Cell){.type = type, .number = number} : UNKNOWN_CELL;
}

Cell cell_count(uint64_t count)
{
    return cell_of(CELL_COUNT, (double)count);
}

Cell cell_flag(bool flag)
{
    return cell_of(CELL_FLAG, flag);
}

Cell cell_share(double part, double whole)
{
    return whole != 0 ? cell_of(CELL_SHARE, part / whole) : UNKNOWN_CELL;
}

Cell cell_time(int64_t ns)
{
    return ns == TIME_UNKNOWN || ns == TIME_NEVER ? UNKNOWN_CELL
                                                  : cell_of(CELL_MS, (double)ns / NS_PER_MS);
}

Cell cell_shown_as(Cell cell, Text *scratch, const char *format, ...)
{
    if (cell.type == CELL_UNKNOWN)
        return cell;
    va_list args;
    va_start(args, format);
    text_vprintf(scratch, format, args);
    va_end(args);
    cell.shown = text_str(scratch);
    return cell;
}

Cell cell_weight(double weight, double whole, Text *scratch)
{
    return cell_shown_as(cell_of(CELL_COUNT, weight), scratch, "%s",
                         weight != 0 && whole != 0 ? show_share(weight / whole).text : "");
}

void cell_show(const Cell *cell, Text *out)
{
    if (cell->shown) {
        text_add(out, cell->shown);
        return;
    }
    switch (cell->type) {
    case CELL_UNKNOWN:
        text_add(out, "-");
        break;
    case CELL_TEXT:
        text_add(out, cell->text);
        break;
    case CELL_FLAG:
        text_add(out, cell->number != 0 ? "yes" : "no");
        break;
    case CELL_COUNT:
        text_add(out, show_count(cell->number).text);
        break;
    case CELL_NUMBER:
        text_printf(out, cell->number == floor(cell->number) ? "%.15g" : "%.4g", cell->number);
        break;
    case CELL_SHARE:
        text_add(out, show_share(cell->number).text);
        break;
    case CELL_MS:
        text_add(out, show_duration(cell->number * NS_PER_MS).text);
        break;
    case CELL_NS:
        text_add(out, show_duration(cell->number).text);
        break;
    case CELL_BYTES:
        text_add(out, show_bytes(cell->number).text);
        break;
    }
}

void cell_add_value(const Cell *cell, Text *out)
{
    if (cell->type == CELL_FLAG)
        text_add(out, cell->number != 0 ? "true" : "false");
    else
        text_add(out, show_exact(cell->number).text);
}
