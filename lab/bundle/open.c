#include "lab/bundle/open.h"

#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <string.h>
#include <unistd.h>

#include "lab/bundle/extract.h"
#include "lab/bundle/layout.h"
#include "lab/files/files.h"
#include "lab/files/scratch.h"
#include "loaders/io/spool.h"
#include "loaders/io/strict.h"
#include "loaders/study/study.h"

typedef struct {
    Scratch *scratch;
    Arena arena;
    ExtractedList members;
    Names *paths; /* a member's id is its index and 1 */
    JsonDocument manifest;
    const char *digest;
} Opening;

static bool fail_for(const char *member, const char *fault, Error *error)
{
    return error_set(error, "the member %.800s %s; get a fresh copy", member, fault);
}

static const Extracted *member_named(const Opening *opening, const char *path)
{
    size_t id = names_intern(opening->paths, slice_of(path));
    return id && id <= opening->members.count ? &opening->members.items[id - 1] : NULL;
}

static bool check_manifest_hash(Opening *opening, Error *error)
{
    const Extracted *manifest = member_named(opening, BUNDLE_MANIFEST);
    const Extracted *digest = member_named(opening, BUNDLE_DIGEST);
    if (!manifest || !digest)
        return fail_for(manifest ? BUNDLE_DIGEST : BUNDLE_MANIFEST, "is missing", error);
    char expected[SHA256_TEXT_SIZE];
    const char *line = arena_printf(&opening->arena, BUNDLE_DIGEST_LINE, manifest->sha256);
    opening->digest = manifest->sha256;
    return strcmp(SHA256Data((const uint8_t *)line, strlen(line), expected), digest->sha256) == 0 ||
           fail_for(BUNDLE_MANIFEST, "or its digest was changed", error);
}

/* Later releases may add keys to a manifest of the same version, so none is refused. */
static bool read_manifest(Opening *opening, Error *error)
{
    const char *path = arena_printf(&opening->arena, "%s/" BUNDLE_MANIFEST, opening->scratch->path);
    bool ok = file_read_json(path, &opening->manifest, error) || error_at(error, BUNDLE_MANIFEST);
    Strict strict = {&opening->arena, error, .failed = !ok};
    strict_version(&strict, opening->manifest.root, BUNDLE_KEY, BUNDLE_VERSION, "a bundle");
    return !strict.failed;
}

static bool check_members(Opening *opening, Error *error)
{
    const Extracted *members = opening->members.items;
    bool *listed = arena_alloc(&opening->arena, opening->members.count * sizeof *listed);
    for (const cJSON *item = json_items(json_member(opening->manifest.root, "members")); item;
         item = item->next) {
        const Extracted *member = member_named(opening, json_text(item, "path"));
        if (!member)
            return fail_for(json_text(item, "path"), "is missing", error);
        if (strcmp(member->sha256, json_text(item, "sha256")) != 0)
            return fail_for(member->path, "was changed: its hash is not the manifest's", error);
        listed[member - members] = true;
    }
    for (size_t i = 0; i < opening->members.count; i++)
        if (!listed[i] && strcmp(members[i].path, BUNDLE_MANIFEST) != 0 &&
            strcmp(members[i].path, BUNDLE_DIGEST) != 0)
            return fail_for(members[i].path, "is extra: the manifest does not list it", error);
    return true;
}

static bool read_seal(const Opening *opening, const char *path, Study *study, Error *error)
{
    static const char *const statuses[] = {"none", "pass", "inconclusive", "fail", NULL};
    const cJSON *root = opening->manifest.root;
    Strict strict = {&study->arena, error, .place = BUNDLE_MANIFEST};
    strict_require(&strict, root, (const char *const[]){"verdicts", NULL});
    const cJSON *list = strict_array(&strict, root, "verdicts");
    StudyOutcome *recorded =
        arena_alloc(&study->arena, (size_t)cJSON_GetArraySize(list) * sizeof *recorded);
    BundleSeal *seal = arena_alloc(&study->arena, sizeof *seal);
    *seal =
        (BundleSeal){arena_strdup(&study->arena, path), strict_text(&strict, root, "sealed_by", ""),
                     .member_count = opening->members.count, .recorded = recorded};
    memcpy(seal->digest, opening->digest, sizeof seal->digest);
    for (const cJSON *item = json_items(list); item; item = item->next) {
        StudyOutcome *outcome = &recorded[seal->recorded_count++];
        outcome->gate = strict_text(&strict, item, "gate", "");
        outcome->cell = strict_text(&strict, item, "cell", "");
        outcome->verdict.id = strict_text(&strict, item, "id", "");
        outcome->verdict.status = (Status)strict_choice(&strict, item, "status", statuses, 0);
        outcome->verdict.reason = strict_text(&strict, item, "reason", "");
    }
    study->seal = seal;
    return !strict.failed;
}

static void release(void *scratch)
{
    scratch_remove(scratch);
}

static Study *read_sealed_study(Opening *opening, const char *path, Error *error)
{
    const char *member = json_text(opening->manifest.root, "study");
    if (!slice_starts(slice_of(member), BUNDLE_FILES) || !member_named(opening, member)) {
        error_set(error, "the manifest names no study among the members; get a fresh copy");
        return NULL;
    }
    Study *study =
        study_read(arena_printf(&opening->arena, "%s/%s", opening->scratch->path, member), error);
    if (!study) {
        error_at(error, member);
        return NULL;
    }
    if (!read_seal(opening, path, study, error)) {
        study_free(study);
        return NULL;
    }
    for (const char *at = member + strlen(BUNDLE_FILES); *at; at++)
        study->sealed_depth += *at == '/';
    study->release = release;
    study->storage = opening->scratch;
    return study;
}

static bool unpack(Opening *opening, const char *path, const Progress *progress, Error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "cannot open: %s; check the path and its permissions",
                         strerror(errno));
    Source source = source_from_fd(fd, path, progress);
    bool ok =
        bundle_extract(&source, opening->scratch->path, &opening->members, &opening->arena, error);
    source_close(&source);
    close(fd);
    for (size_t i = 0; i < opening->members.count; i++)
        names_intern(opening->paths, slice_of(opening->members.items[i].path));
    return ok;
}

Study *bundle_open(const char *path, const Progress *progress, Error *error)
{
    Opening opening = {.scratch = scratch_create(spool_folder(), error)};
    if (!opening.scratch)
        return NULL;
    opening.paths = names_new();
    bool intact = unpack(&opening, path, progress, error) && check_manifest_hash(&opening, error) &&
                  read_manifest(&opening, error) && check_members(&opening, error);
    Study *study = intact ? read_sealed_study(&opening, path, error) : NULL;
    if (!study)
        scratch_remove(opening.scratch);
    json_free(&opening.manifest);
    names_free(opening.paths);
    ARRAY_FREE(opening.members);
    arena_free(&opening.arena);
    return study;
}
