#include "views/page/key_meaning.h"

static const struct {
    char key;
    const char *word;
} meanings[KEY_MEANING_COUNT] = {
    [MEANS_GROUP] = {'a', "group"},
    [MEANS_NEXT_LIST] = {'m', "next list"},
    [MEANS_TREE] = {'t', "tree"},
    [MEANS_BOTTOM_UP] = {'U', "bottom-up"},
    [MEANS_FLAME] = {'f', "flame"},
    [MEANS_CALLERS] = {'c', "callers"},
    [MEANS_CALLEES] = {'C', "callees"},
    [MEANS_NEIGHBOURS] = {'B', "both"},
    [MEANS_TOTAL] = {'D', "total"},
    [MEANS_MINE] = {'u', "mine"},
    [MEANS_FOLD] = {'z', "fold"},
    [MEANS_HIDE] = {'X', "hide"},
    [MEANS_MEASURE] = {'M', "measure"},
    [MEANS_LABELS] = {'O', "labels"},
    [MEANS_WAITS] = {'w', "waits"},
    [MEANS_THREADS] = {'p', "threads"},
    [MEANS_PROCESSES] = {'P', "processes"},
    [MEANS_INTERVAL] = {'i', "interval"},
    [MEANS_RAW] = {'r', "raw"},
    [MEANS_ALL] = {'.', "all"},
    [MEANS_STATUS] = {'F', "status"},
    [MEANS_COLUMN] = {'|', "column"},
    [MEANS_DUMP] = {'#', "dump"},
    [MEANS_SUBJECT] = {'s', "show"},
    [MEANS_BASELINE] = {'b', "baseline"},
    [MEANS_EXPLAIN] = {'x', "explain"},
    [MEANS_HISTORY] = {'H', "history"},
    [MEANS_ESTIMATES] = {'E', "estimates"},
    [MEANS_GATE] = {'!', "gate"},
    [MEANS_METHOD] = {'J', "method"},
    [MEANS_SOURCE] = {'S', "source"},
    [MEANS_CODE] = {'o', "code"},
    [MEANS_TIER] = {'^', "tier"},
    [MEANS_HOTTEST] = {'e', "hottest"},
    [MEANS_SYMBOLS] = {'$', "symbols"},
    [MEANS_ADDRESS] = {'@', "address"},
    [MEANS_ASSEMBLIES] = {'A', "assemblies"},
    [MEANS_COVERAGE_PANE] = {'2', "coverage"},
    [MEANS_COST_PANE] = {'3', "cost"},
    [MEANS_START] = {'&', "start"},
    [MEANS_PAUSE] = {'Z', "pause"},
    [MEANS_STOP] = {'K', "stop"},
    [MEANS_QUEUE] = {'Q', "queue"},
    [MEANS_CAPTURE] = {'L', "capture"},
    [MEANS_SAVE] = {'W', "save"},
};

char key_meaning_key(KeyMeaning meaning)
{
    return meanings[meaning].key;
}

const char *key_meaning_word(KeyMeaning meaning)
{
    return meanings[meaning].word;
}
