#!/usr/bin/env bash
# Builds the C library, and installs it with its headers and its pkg-config and CMake files.
set -euo pipefail
if [ $# -lt 1 ] || [ $# -gt 2 ] || [[ $1 == -* ]]; then
  echo "usage: $0 PREFIX [CARGO-PROFILE]" >&2
  exit 2
fi
mkdir -p "$1"
prefix=$(cd "$1" && pwd) profile=${2:-release}
cd "$(dirname "$0")/../.."

cargo build --locked --package spirvkit-capi --profile "$profile"
built=${CARGO_TARGET_DIR:-target}/$([ "$profile" = dev ] && echo debug || echo "$profile")/libspirvkit_capi
version=$(cargo pkgid spirvkit-capi | sed 's/.*[@#]//')
case $(uname) in
  Darwin) ending=dylib shared=libspirvkit.0.dylib ;;
  *) ending=so shared=libspirvkit.so.0 ;;
esac

# The headers get a folder of their own, so that an installed SPIRV-Tools keeps its libspirv.h.
mkdir -p "$prefix"/{include/spirvkit,lib/pkgconfig,lib/cmake/spirvkit}
cp -R crates/capi/include/. "$prefix/include/spirvkit"
install -m 755 "$built.$ending" "$prefix/lib/$shared"
install -m 644 "$built.a" "$prefix/lib/libspirvkit.a"
ln -sf "$shared" "$prefix/lib/libspirvkit.$ending"
for file in pkgconfig/spirvkit.pc cmake/spirvkit/spirvkitConfig{,Version}.cmake; do
  sed "s/@VERSION@/$version/; s/@SHARED@/$shared/" "crates/capi/package/${file##*/}.in" >"$prefix/lib/$file"
done
