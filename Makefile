# `make setup run` and `make setup test` are all that a new machine needs.
VERSION := 0.2.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

LIBRARIES := ncursesw zlib liblz4 libarchive expat libcjson libmd capstone libdw libelf
# Callbacks share one signature, so many of them leave a parameter unused.
WARNINGS := -Wall -Wextra -Wconversion -Wno-unused-parameter -Wshadow -Wstrict-prototypes -Wmissing-prototypes
# The counters guide libFuzzer, and are cheap enough for the same build to run the tests.
SANITIZERS := -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fsanitize-coverage=inline-8bit-counters,pc-table -Wno-missing-field-initializers
CLANG ?= $(shell command -v ccache) clang
SECONDS ?= 600
# The analyzer's usual budget for one function takes longer than all the rest of CI.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=8000
# Expanded late, so that `make setup` can install pkg-config and the libraries first.
COMPILE = -std=c11 -I. -D_XOPEN_SOURCE=700 -D_DEFAULT_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DCLRLENS_VERSION='"$(VERSION)"' \
	$(filter-out -D%,$(shell pkg-config --cflags $(LIBRARIES) libxxhash))
LINK = $(shell pkg-config --libs $(LIBRARIES)) -lwslay -lstdc++ -lm -pthread

SOURCES := $(sort $(shell find model loaders lab views tui cli -name '*.c' ! -path 'lab/shim/*'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
SHIM := libclrlens-jit.so
SHARED_OBJECTS := $(filter-out $(BUILD)/cli/main.o,$(OBJECTS))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
# Only what runs beside another thread is instrumented, which saves most of a build.
THREADED := $(patsubst %.c,%.o,$(filter loaders/% model/% views/events/% tui/%,$(SOURCES)))
RACE_OBJECTS := $(THREADED:%=$(BUILD)/sanitized-threads/%)
FUZZER := $(BUILD)/tests/fuzz/fuzzer
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))
ALL_C := $(sort $(shell find model loaders lab views tui cli tests samples -name '*.[ch]'))
SCRIPTS := .ci/run $(shell find packaging samples tests -name '*.sh' -o -name '*.bash')
PORTABLE := $(BUILD)/portable/clrlens-$(VERSION)-linux-$(shell uname -m)
# Each file, and its place under PREFIX.
INSTALLED := $(BUILD)/clrlens:bin/clrlens \
	$(BUILD)/$(SHIM):lib/clrlens/$(SHIM) \
	man/clrlens.1:share/man/man1/clrlens.1 \
	man/clrlens-formats.5:share/man/man5/clrlens-formats.5 \
	packaging/completion.bash:share/bash-completion/completions/clrlens \
	packaging/completion.zsh:share/zsh/site-functions/_clrlens \
	$(foreach page,README.md CHANGELOG.md LICENSE $(wildcard docs/*),$(page):share/doc/clrlens/$(page))

.PHONY: all setup run picture test test-programs sanitize sanitized races line-coverage fuzz bench lint tidy typecheck format install uninstall \
	deb portable clean
# Goals run in the order given; each builds in parallel through a make of its own.
ifeq ($(MAKELEVEL),0)
.NOTPARALLEL:
endif
SUBMAKE = $(MAKE) --no-print-directory -s $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(JOBS))

all:
	+@$(SUBMAKE) $(BUILD)/clrlens $(BUILD)/$(SHIM)

setup:
	@packaging/setup.sh

run: all
	@$(BUILD)/clrlens tour samples

# The README's picture. Needs tmux.
picture: all
	@env -u NO_COLOR python3 packaging/picture.py --size 80x21 -o docs/diagnosis.svg \
		$(BUILD)/clrlens samples/runtime/shop.nettrace.gz

test-programs: $(BUILD)/clrlens $(BUILD)/$(SHIM) $(UNIT_TESTS) $(TEST_TOOLS)

# TESTS narrows the run, as in `make test TESTS=coverage`.
test:
	+@$(SUBMAKE) test-programs
	@BUILD=$(BUILD) python3 -B tests/run.py $(TESTS)

sanitized:
	+@$(SUBMAKE) BUILD=$(BUILD)/sanitized CC='$(CLANG)' CFLAGS='$(SANITIZERS)' test-programs \
		$(BUILD)/sanitized/tests/fuzz/fuzzer

sanitize: sanitized
	@BUILD=$(BUILD)/sanitized python3 -B tests/run.py --no-live --fuzz $(TESTS)

# With randomised addresses, ThreadSanitizer does not start on newer kernels. Without TZ,
# mktime replaces a string at each call, under a lock of the C library's that it cannot see.
races:
	+@$(SUBMAKE) $(BUILD)/sanitized-threads/clrlens
	@BUILD=$(BUILD)/sanitized-threads TZ=UTC TSAN_OPTIONS=halt_on_error=1 setarch -R \
		python3 -B tests/run.py trace/test_threads test_screen_cancel

# Needs clang's runtimes and llvm. The report follows even a failed test.
line-coverage:
	+@$(SUBMAKE) BUILD=$(BUILD)/counted CC='$(CLANG)' \
		CFLAGS='-O1 -fprofile-instr-generate -fcoverage-mapping' test-programs
	@rm -rf $(BUILD)/counted/profiles
	-@BUILD=$(BUILD)/counted LLVM_PROFILE_FILE=$(abspath $(BUILD))/counted/profiles/%2m \
		python3 -B tests/run.py $(TESTS)
	@python3 -B tests/line_coverage.py $(BUILD)/counted

# Each target gets SECONDS of CPU time. FUZZ names some, or a finding to repeat.
fuzz: sanitized
	@BUILD=$(BUILD)/sanitized PYTHONPATH=. python3 -B tests/fuzz/run.py $(SECONDS) $(FUZZ)

# Needs the .NET SDK, and about 4 GB of disk. BENCH narrows it, as in `make bench BENCH=nettrace`.
bench:
	+@$(SUBMAKE) test-programs
	@missed=0; for script in tests/speed/bench_$(BENCH)*.py; do \
		BUILD=$(BUILD) PYTHONPATH=. python3 -B $$script || missed=1; done; exit $$missed

lint:
	clang-format --dry-run -Werror $(ALL_C)
	shellcheck $(SCRIPTS)
	mandoc -Tlint -Wwarning man/*
	+@$(SUBMAKE) -k typecheck tidy

typecheck:
	$(CC) $(COMPILE) $(WARNINGS) -Werror -fsyntax-only $(SOURCES) $(wildcard lab/shim/*.c)

tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(ALL_C)))

format:
	@clang-format -i $(ALL_C)

install: all
	@set -e; for pair in $(INSTALLED); do \
		from=$${pair%%:*}; mode=644; case $$from in $(BUILD)/*) mode=755;; esac; \
		install -v -D -m $$mode "$$from" "$(DESTDIR)$(PREFIX)/$${pair#*:}"; done

uninstall:
	@for pair in $(INSTALLED); do rm -vf "$(DESTDIR)$(PREFIX)/$${pair#*:}"; done

deb:
	@rm -rf $(BUILD)/deb
	+@$(SUBMAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr >/dev/null
	@packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)

portable:
	@rm -rf $(PORTABLE)
	+@$(SUBMAKE) install DESTDIR= PREFIX=$(PORTABLE) >/dev/null
	@packaging/portable.sh $(PORTABLE) $(BUILD)

clean:
	rm -rf $(BUILD)

$(BUILD)/clrlens: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK)

# It runs inside other programs, so it takes no sanitizer, and -O2 makes its dlopen a tail call.
$(BUILD)/$(SHIM): $(wildcard lab/shim/*.[ch]) Makefile
	@mkdir -p $(@D)
	$(CC) -std=c11 -I. $(WARNINGS) -O2 -fPIC -fvisibility=hidden -shared -o $@ $(filter %.c,$^) -ldl

$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK) $(shell pkg-config --libs cmocka)

$(FUZZER): $(FUZZ_OBJECTS) $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LINK)

$(BUILD)/sanitized-threads/clrlens: $(RACE_OBJECTS) $(filter-out $(THREADED:%=$(BUILD)/%),$(OBJECTS))
	$(CC) -fsanitize=thread $(LDFLAGS) -o $@ $^ $(LINK)

$(RACE_OBJECTS): $(BUILD)/sanitized-threads/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(COMPILE) -O1 -g1 -fsanitize=thread -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.tidy: %.c .clang-tidy $(filter %.h,$(ALL_C))
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(COMPILE) $(ANALYZER_BUDGET) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

-include $(OBJECTS:.o=.d) $(RACE_OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(TEST_TOOLS:=.d) $(FUZZ_OBJECTS:.o=.d)
