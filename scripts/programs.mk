# Builds the portable C programs into target/c/SYSTEM/. From the project's top:
#   make -f scripts/programs.mk [SYSTEM=linux|win32|win64|aarch64] [PROGRAM...]
# The Linux programs link against the system's libGL or libOSMesa, so LD_LIBRARY_PATH picks what they run on.

SYSTEM ?= linux
OUT := target/c/$(SYSTEM)

CC := gcc
WINDOW_HOST := glx
WINDOW_LIBRARIES := -lGL -lX11 -lXext
HEADLESS_LIBRARIES := -lOSMesa
# Scenes must compute the same vertices everywhere: no fused multiply-add, and no x87.
CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -ffp-contract=off -fno-math-errno -MMD \
	-Iinclude -Itests/host -Ibenches/props -Ibenches/scenes

ifneq ($(filter win%,$(SYSTEM)),)
CC := $(if $(filter win32,$(SYSTEM)),i686,x86_64)-w64-mingw32-gcc
CFLAGS += -msse2 -mfpmath=sse
SUFFIX := .exe
WINDOW_HOST := wgl
WINDOW_LIBRARIES := -Ldist/$(SYSTEM) -lopengl32 -lgdi32
HEADLESS_LIBRARIES := -Ldist/$(SYSTEM) -lopengl32
else ifeq ($(SYSTEM),aarch64)
CC := aarch64-linux-gnu-gcc
HEADLESS_LIBRARIES := -L$(OUT) -l:libGL.so.1
endif

objects = $(patsubst %.c,$(OUT)/objects/%.o,$(wildcard $1))
HOST := $(call objects,$(addprefix tests/host/,functions.c picture.c process.c))
WINDOW := $(HOST) $(call objects,tests/host/$(WINDOW_HOST).c)
HEADLESS := $(HOST) $(call objects,tests/host/osmesa.c)
PROPS := $(call objects,benches/props/*.c)
SCENES := $(PROPS) $(call objects,benches/scenes/*.c)

# program NAME, WINDOW or HEADLESS, OBJECTS
define program
.PHONY: all $1
all: $1
$1: $(OUT)/$1$(SUFFIX)
$(OUT)/$1$(SUFFIX): $3 $($2)
	$(CC) -o $$@ $$^ $($2_LIBRARIES)
endef

$(eval $(call program,bench,WINDOW,$(SCENES) $(call objects,benches/bench.c)))
$(eval $(call program,startup,WINDOW,$(PROPS) $(call objects,benches/startup.c)))
$(eval $(call program,startup-headless,HEADLESS,$(PROPS) $(call objects,benches/startup.c)))
ifeq ($(WINDOW_HOST),wgl)
$(eval $(call program,demo,WINDOW,$(PROPS) $(call objects,examples/demo/*.c)))
endif

$(OUT)/objects/%.o: %.c scripts/programs.mk
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
