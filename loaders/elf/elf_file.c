#include "loaders/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

struct ElfFile {
    Elf *elf;
    Dwarf_CFI *frames;
    Text bytes, build_id;
};

static ElfFile *adopt(ElfFile *file)
{
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF) {
        elf_file_close(file);
        return NULL;
    }
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(file->elf, &id);
    for (ssize_t i = 0; i < length; i++)
        text_printf(&file->build_id, "%02x", ((const uint8_t *)id)[i]);
    file->frames = dwarf_getcfi_elf(file->elf);
    return file;
}

ElfFile *elf_file_open(const char *path)
{
    struct stat status;
    /* Opening a device can do something. */
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd < 0)
        return NULL;
    ElfFile *file = xcalloc(1, sizeof *file);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(fd);
    return adopt(file);
}

ElfFile *elf_file_of_bytes(Slice bytes)
{
    ElfFile *file = xcalloc(1, sizeof *file);
    text_add_slice(&file->bytes, bytes);
    elf_version(EV_CURRENT);
    file->elf = elf_memory(file->bytes.data, file->bytes.len);
    return adopt(file);
}

ElfFile *elf_file_of_descriptor(int fd)
{
    ElfFile *file = xcalloc(1, sizeof *file);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ, NULL);
    return adopt(file);
}

Elf *elf_file_handle(const ElfFile *file)
{
    return file->elf;
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    dwarf_cfi_end(file->frames);
    elf_end(file->elf);
    text_free(&file->bytes);
    text_free(&file->build_id);
    free(file);
}

static bool find_code_from(const ElfFile *file, uint64_t offset, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(file->elf, i, segment); i++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            offset < segment->p_offset + segment->p_filesz)
            return true;
    return false;
}

bool elf_file_has_code_from(const ElfFile *file, uint64_t offset)
{
    return find_code_from(file, offset, &(GElf_Phdr){0});
}

uint64_t elf_file_bias(const ElfFile *file, uint64_t start, uint64_t offset)
{
    GElf_Phdr segment;
    return start - offset +
           (find_code_from(file, offset, &segment) ? segment.p_offset - segment.p_vaddr : 0);
}

const char *elf_file_build_id(const ElfFile *file)
{
    return text_str(&file->build_id);
}

Dwarf_Frame *elf_file_frame(ElfFile *file, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    return file->frames && dwarf_cfi_addrframe(file->frames, address, &frame) == 0 ? frame : NULL;
}

bool elf_file_exports(const ElfFile *file, const char *symbol)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM
                             ? elf_getdata(section, NULL)
                             : NULL;
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
            if (name && entry.st_shndx != SHN_UNDEF && strcmp(name, symbol) == 0)
                return true;
        }
    }
    return false;
}

void elf_file_add_functions(const ElfFile *file, FunctionTable *table)
{
    Elf *elf = file->elf;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
                symbol.st_shndx != SHN_UNDEF)
                function_table_add(table,
                                   (Function){symbol.st_value, symbol.st_value + symbol.st_size,
                                              name, GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
        }
    }
}

static void add_debug_file(const ElfFile *file, const char *path, FunctionTable *table)
{
    ElfFile *debug = elf_file_open(path);
    if (debug && strcmp(elf_file_build_id(debug), elf_file_build_id(file)) == 0)
        elf_file_add_functions(debug, table);
    elf_file_close(debug);
}

void elf_file_read_functions(const ElfFile *file, const char *root, const char *path,
                             FunctionTable *table)
{
    Arena arena = {0};
    const char *id = elf_file_build_id(file);
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &(GElf_Word){0});
    elf_file_add_functions(file, table);
    if (*id)
        add_debug_file(
            file,
            arena_printf(&arena, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2),
            table);
    if (*id && link && !strchr(link, '/'))
        add_debug_file(file,
                       arena_printf(&arena, "%s%.*s/%s", root,
                                    (int)slice_find_last(slice_of(path), '/'), path, link),
                       table);
    function_table_seal(table);
    arena_free(&arena);
}
