#include "model/coverage/instruction_sets.h"

/* The numbers of the R2R format. */
enum {
    SET_SSE = 1,
    SET_SSE2 = 2,
    SET_ARM_BASE = 16,
    SET_ADVSIMD = 17,
    SET_X86_BASE = 22,
    SET_VECTOR_128 = 39,
    SET_VECTOR_256 = 40,
    SET_VECTOR_512 = 41,
};

#define BIT(set) ((uint64_t)1 << (set))

/* Each implies the ones before it of its architecture, or is an extra. */
static const struct {
    unsigned number;
    const char *name;
} named_sets[] = {
    {25, "AVX-VNNI"}, {9, "AES"},     {14, "PCLMULQDQ"}, {19, "SHA1"},    {20, "SHA256"},
    {18, "CRC32"},    {15, "POPCNT"}, {6, "SSE4.2"},     {13, "LZCNT"},   {10, "BMI1"},
    {11, "BMI2"},     {12, "FMA"},    {7, "AVX"},        {8, "AVX2"},     {29, "AVX-512"},
    {47, "AVX-512"},  {21, "LSE"},    {24, "RDM"},       {23, "DotProd"}, {26, "RCPC"},
    {43, "SVE"},
};

InstructionSets instruction_sets_that_vary(InstructionSets sets)
{
    sets.present &=
        ~(BIT(SET_SSE) | BIT(SET_SSE2) | BIT(SET_ARM_BASE) | BIT(SET_ADVSIMD) | BIT(SET_X86_BASE));
    return sets;
}

unsigned instruction_sets_vector_bits(InstructionSets sets)
{
    return sets.present & BIT(SET_VECTOR_512)   ? 512
           : sets.present & BIT(SET_VECTOR_256) ? 256
           : sets.present & BIT(SET_VECTOR_128) ? 128
                                                : 0;
}

static const char *newest_of(uint64_t sets)
{
    for (size_t i = COUNT_OF(named_sets); i-- > 0;)
        if (sets & BIT(named_sets[i].number))
            return named_sets[i].name;
    return NULL;
}

/* To lack one is to lack all that build on it, so the oldest says most. */
static const char *oldest_of(uint64_t sets)
{
    enum { FIRST_THAT_OTHERS_BUILD_ON = 7 };
    for (size_t i = FIRST_THAT_OTHERS_BUILD_ON; i < COUNT_OF(named_sets); i++)
        if (sets & BIT(named_sets[i].number))
            return named_sets[i].name;
    return newest_of(sets);
}

void instruction_sets_describe(InstructionSets sets, Text *out)
{
    const char *with = newest_of(sets.present);
    const char *without = oldest_of(sets.absent);
    unsigned bits = instruction_sets_vector_bits(sets);
    if (with || without)
        text_printf(out, "a processor %s%s%s%s%s", with ? "with " : "", with ? with : "",
                    with && without ? " and " : "", without ? "without " : "",
                    without ? without : "");
    if (bits)
        text_printf(out, "%sa Vector<T> of %u bits", with || without ? " and " : "", bits);
    if (!with && !without && !bits)
        text_add(out, "another instruction set or width of Vector<T>");
}
