/* What the parts of the study reader share. */
#pragma once

#include "loaders/io/strict.h"
#include "loaders/study/study.h"

typedef struct {
    const char *name;
    StudyInput input;
    bool used;
} NamedInput;

typedef struct {
    Strict strict;
    Study *study;
    ARRAY(NamedInput) declared;
} StudyReader;

typedef ARRAY(StudyInput) StudyInputs;

#define NO_DEFAULTS ((StudyInput){.scope = WHOLE_TRACE})

/* One item for a value that is no list. */
const cJSON *values_first(const cJSON *value);
const cJSON *values_next(const cJSON *value, const cJSON *item);

/* Text, or a list of texts. */
Strings values_read_words(StudyReader *reader, const cJSON *object, const char *key);
Strings values_read_paths(StudyReader *reader, const cJSON *object, const char *key);
/* Every member but those with a key in the two lists. Those of `outer`, which may be NULL, count
 * where `object` lacks them. */
StudySettings values_read_settings(StudyReader *reader, const cJSON *object, const cJSON *outer,
                                   const char *const *except, const char *const *also_except);

/* The scope and the symbols that an object sets, and those of `outer` where it sets none. */
StudyInput study_read_defaults(StudyReader *reader, const cJSON *object, const StudyInput *outer);
void study_read_declared_inputs(StudyReader *reader, const cJSON *list);
/* A name, a path or an object, or a list of those. The caller frees the result. */
StudyInputs study_read_inputs(StudyReader *reader, const cJSON *value);
bool study_sets_scope(const StudyInput *input);
/* Adds those that the study lacks, after filling in the defaults, and frees the list. */
InputRefs study_adopt_inputs(StudyReader *reader, StudyInputs *inputs, const StudyInput *defaults);
/* Those that the study declares; or only the ones that no gate has named. */
StudyInputs study_declared_inputs(StudyReader *reader, bool unused_only);

void study_read_attribution(StudyReader *reader, const cJSON *object, StudyGate *gate);
