/* Lets AddressSanitizer see overruns within the blocks that we divide up ourselves. */
#pragma once

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_ADDRESS_SANITIZER
#endif
#endif

#ifdef HAS_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { POISONED_GAP = 16 };
#define POISON(start, size) ASAN_POISON_MEMORY_REGION(start, size)
#define UNPOISON(start, size) ASAN_UNPOISON_MEMORY_REGION(start, size)
#else
enum { POISONED_GAP = 0 };
#define POISON(start, size) ((void)0)
#define UNPOISON(start, size) ((void)0)
#endif
