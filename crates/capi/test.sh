#!/usr/bin/env bash
# Installs a dev build of the C library under target/, and runs tests/api.c (shared and static) and
# the example of docs/c.md on it.
# Needs cc and pkg-config. CMake and valgrind are used if they are installed.
set -euo pipefail
cd "$(dirname "$0")"
work=${CARGO_TARGET_DIR:-$PWD/../../target}/capi
./install.sh "$work" dev

export PKG_CONFIG_PATH=$work/lib/pkgconfig
read -ra flags <<<"-std=c99 -Wall -Wextra -Werror -pedantic -pthread $(pkg-config --cflags spirvkit)"
read -ra libraries <<<"$(pkg-config --libs spirvkit)"
cc "${flags[@]}" tests/api.c "${libraries[@]}" -Wl,-rpath,"$work/lib" -o "$work/shared"
cc "${flags[@]}" tests/api.c "$work/lib/libspirvkit.a" -ldl -lm -o "$work/static"
"$work/shared"
"$work/static"

sed -n '/^```c$/,/^```$/{/```/!p;}' ../../docs/c.md |
  cc "${flags[@]}" -x c - "${libraries[@]}" -Wl,-rpath,"$work/lib" -o "$work/example"
[ "$(cd ../.. && "$work/example")" = 40 ]

# Every function that the headers declare must link.
declared=$(cc -E -P -Iinclude include/spirvkit.h | grep -oE '\<(spv[A-Z]|spirvkit_)[A-Za-z0-9_]+\(' | tr '(' ,)
echo "typedef void (*any)(void); any all[] = {$(sed 's/^/(any)/' <<<"$declared")}; int main(void) { return 0; }" |
  cc "${flags[@]}" -include spirvkit.h -x c - "${libraries[@]}" -o "$work/declared"

if command -v cmake >/dev/null; then
  cmake -S tests -B "$work/cmake" -DCMAKE_PREFIX_PATH="$work" --log-level=WARNING
  cmake --build "$work/cmake"
  "$work/cmake/api"
else
  echo "cmake is not installed: its package files are not tested"
fi
if command -v valgrind >/dev/null; then
  # The thread pool lives until the process ends, which valgrind counts as possibly lost.
  valgrind --quiet --error-exitcode=1 --leak-check=full --{show,errors-for}-leak-kinds=definite "$work/shared"
else
  echo "valgrind is not installed: memory is not checked"
fi
