#include "lab/mibc/origin.h"

#include <ctype.h>

#include "loaders/pgo/symbols.h"
#include "model/pgo/provenance.h"

enum { LONGEST_COMMAND = 1000 };

int64_t origin_moment(const MibcRequest *request, const Profile *profile)
{
    const char *text = profile->collected.text ? profile->collected.text : request->collected;
    int64_t moment = NO_MOMENT;
    return text && provenance_parse_moment(text, &moment) ? moment : NO_MOMENT;
}

static bool is_plain_word(Slice word)
{
    enum { LONGEST_PLAIN = 16 };
    for (size_t i = 0; i < word.len; i++)
        if (!isalnum((unsigned char)word.data[i]) && !strchr("-_.", word.data[i]))
            return false;
    return word.len <= LONGEST_PLAIN || slice_starts(word, "--");
}

static bool names_secret(Slice word)
{
    static const char *const hints[] = {"pass", "pwd",  "secret", "token",
                                        "key",  "cred", "auth",   "connection"};
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        for (size_t at = 0; at < word.len; at++)
            if (slice_equal_in_any_case(slice_until(slice_from(word, at), strlen(hints[i])),
                                        slice_of(hints[i])))
                return true;
    return false;
}

/* A profile gets committed, and a command line may hold a secret or a user's folder. So programs
 * keep only their file names, and of the rest only options and short plain words stay. */
static void add_public_command(Text *out, Slice command)
{
    bool follows_secret = false;
    for (bool is_first = true; command.len && out->len < LONGEST_COMMAND; is_first = false) {
        Slice word = slice_take_until(&command, " ");
        if (!word.len)
            continue;
        bool is_option = slice_starts(word, "-");
        bool is_program = is_first || slice_ends(word, ".dll") || slice_ends(word, ".exe");
        Slice name = slice_until(word, slice_find(word, "="));
        text_add(out, is_first ? "" : " ");
        if (is_program && !follows_secret)
            text_add_slice(out, slice_file_name(word));
        else if ((follows_secret && !is_option) || !is_plain_word(name))
            text_add_char(out, '*');
        else
            text_printf(out, "%.*s%s", (int)name.len, name.data, name.len < word.len ? "=*" : "");
        follows_secret = names_secret(name) || (follows_secret && !is_option);
    }
}

static const char *commands_of(const InputList *inputs, Arena *arena)
{
    Text all = {0};
    Text one = {0};
    for (size_t i = 0; i < inputs->count && all.len < LONGEST_COMMAND; i++) {
        const Profile *profile = inputs->items[i]->profile;
        const char *command = profile->command.text ? profile->command.text : "";
        text_clear(&one);
        if (profile->form == FORM_MIBC)
            text_add(&one, command);
        else
            add_public_command(&one, slice_of(command));
        if (one.len && !strstr(text_str(&all), text_str(&one))) {
            text_separate(&all, "; ");
            text_add_slice(&all, text_slice(&one));
        }
    }
    const char *commands = all.len ? arena_strdup(arena, text_str(&all)) : NULL;
    text_free(&all);
    text_free(&one);
    return commands;
}

/* A profile that names no builds may be of any, so then none is stated. */
static const char *builds_of(const InputList *inputs, Arena *arena)
{
    Text list = {0};
    Map seen = {0};
    bool all_say = true;
    for (size_t i = 0; i < inputs->count; i++) {
        const Profile *profile = inputs->items[i]->profile;
        all_say &= profile->builds.count > 0;
        for (size_t n = 0; n < profile->builds.count; n++) {
            ProfileBuild build = profile->builds.items[n];
            if (++*map_slot(&seen, map_pair(build.assembly, build.id)) == 0)
                text_printf(&list, "%s=%s;", names_text(profile->names, build.assembly),
                            names_text(profile->names, build.id));
        }
    }
    const char *builds = all_say ? arena_strdup(arena, text_str(&list)) : NULL;
    text_free(&list);
    map_free(&seen);
    return builds;
}

static void note_differences(const InputList *inputs, MibcFile *file)
{
    Text difference = {0};
    for (size_t i = 1; i < inputs->count && !difference.len; i++) {
        provenance_difference(inputs->items[i - 1]->profile, inputs->items[i]->profile, &difference,
                              NULL);
        if (difference.len)
            notes_add(&file->notes, &file->arena, "pgo.collected-differently",
                      "%s and %s were collected differently (%s); the output records the settings "
                      "of the second",
                      inputs->items[i - 1]->name, inputs->items[i]->name, text_str(&difference));
    }
    text_free(&difference);
}

ConfigEntries origin_entries(const MibcRequest *request, const InputList *inputs, MibcFile *file)
{
    const char *os = "Unknown";
    const char *architecture = "Unknown";
    const char *runtime = NULL;
    const char *build = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        const Profile *profile = inputs->items[i]->profile;
        os = profile->os.text ? profile->os.text : os;
        architecture = profile->architecture.text ? profile->architecture.text : architecture;
        runtime = profile->runtime.text ? profile->runtime.text : runtime;
        build = profile->build.text ? profile->build.text : build;
    }
    /* A merged profile is as old as its oldest part, and an undated one comes first. */
    int64_t oldest = origin_moment(request, inputs->items[0]->profile);
    if (oldest == NO_MOMENT)
        notes_add(
            &file->notes, &file->arena, "mibc.undated",
            "%s does not say when it was collected, so the file has no date; add --collected DATE",
            inputs->items[0]->name);
    note_differences(inputs, file);
    file->command = commands_of(inputs, &file->arena);
    const ConfigEntry all[] = {
        {"FormatVersion", "1.0"},
        {"Os", os},
        {"Arch", architecture},
        {"Runtime", runtime && slice_starts(slice_of(runtime), "Mono") ? "Mono" : "CoreCLR"},
        {MIBC_RUNTIME_VERSION, runtime},
        {MIBC_COLLECTED, oldest == NO_MOMENT
                             ? NULL
                             : arena_strdup(&file->arena, provenance_show_moment(oldest).text)},
        {MIBC_COMMAND, file->command},
        {MIBC_BUILD_NAME, request->build ? request->build : build},
        {MIBC_BUILDS, builds_of(inputs, &file->arena)},
    };
    ConfigEntries entries = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].value)
            ARRAY_PUSH(entries, all[i]);
    return entries;
}
