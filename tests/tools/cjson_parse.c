/* The peer of tests/speed/bench_bdn.py: reads and parses each file with cJSON, and nothing else. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static int count_cases(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!file)
        return 0;
    char *bytes = malloc((size_t)status.st_size + 1);
    size_t len = bytes ? fread(bytes, 1, (size_t)status.st_size, file) : 0;
    cJSON *root = cJSON_ParseWithLength(bytes, len);
    int count = cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(root, "Benchmarks"));
    cJSON_Delete(root);
    free(bytes);
    fclose(file);
    return count;
}

int main(int argc, char **argv)
{
    int cases = 0;
    for (int i = 1; i < argc; i++)
        cases += count_cases(argv[i]);
    printf("%d\n", cases);
    return 0;
}
