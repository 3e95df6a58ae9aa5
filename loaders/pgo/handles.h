/* Names for the type and method ids of one process. */
#pragma once

#include "loaders/clr/method_events.h"

typedef struct {
    uint64_t module;
    uint32_t token;
    bool is_array;
    uint8_t element, rank; /* as in a signature; the rank may be 0 where it is 1 */
    Cursor given_name, arguments;
    NameId name;        /* 0 until it is asked for */
    NameId slot;        /* the same, with a token if the name may lack an outer type */
    bool may_be_nested; /* of an array, this and the token become its element's */
} TypeHandle;

typedef struct {
    uint64_t type;
    uint32_t token;
    Cursor arguments;
    NameId type_name, member; /* 0 unless some event named the method */
    NameId signature;         /* as the runtime spells it */
    uint64_t module;
    bool has_details; /* an event gave its type and its arguments */
    bool had_code, is_dynamic;
} MethodHandle;

typedef struct {
    uint64_t id;
    NameId name, path, build;
} ModuleHandle;

/* Start it with the names, and the rest zeroed. It borrows the payloads that it is given. */
typedef struct {
    Names *names;
    ARRAY(TypeHandle) types;
    ARRAY(MethodHandle) methods;
    ARRAY(ModuleHandle) modules;
    Map type_by_id, method_by_id, module_by_id, definition_names, member_names;
} Handles;

void handles_add_types(Handles *handles, Cursor bulk_type);
void handles_add_method(Handles *handles, Cursor method_details);
/* The result is valid until the next method is added. */
MethodHandle *handles_name_method(Handles *handles, uint64_t id, Slice type, Slice member);
/* Takes the names of modules and methods. Call it after the two that add. */
void handles_learn_names(Handles *handles, const MethodEvents *runtime, uint32_t process);
void handles_free(Handles *handles);

NameId handles_module(const Handles *handles, uint64_t id);
uint64_t handles_definition_key(const TypeHandle *type); /* equal for its instantiations */
/* Each gives what a ProfileBin holds. */
int64_t handles_type_slot(Handles *handles, uint64_t id);
int64_t handles_method_slot(Handles *handles, uint64_t id);
/* 0 when the method has none, or when one of them has no name. */
NameId handles_method_arguments(Handles *handles, uint64_t id);
