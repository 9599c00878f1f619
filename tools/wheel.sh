#!/usr/bin/env bash
# Builds dist/: the source distribution, and from it a py3-none-manylinux wheel for glibc 2.17.
set -euo pipefail
source "$(dirname "$0")/environment.sh"

machine=$(uname -m)
conda_tools manylinux "gxx_linux-${machine/x86_/}=12" "sysroot_linux-${machine/x86_/}=2.17"
make_environment .cache/auditwheel auditwheel patchelf
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# conda's compiler would write the path of its own libraries into ours.
sed -i 's/%{!static:-rpath [^}]*}//' .cache/manylinux/lib/gcc/*/*/specs
# Old systems have an old libstdc++, so we bring our own, and hide it from TensorFlow's.
echo '{ global: tfio_*; TF_Init*; local: *; };' >"$work/exports"
CXX=$root/.cache/manylinux/bin/$machine-conda-linux-gnu-g++ \
  LDFLAGS="-s -static-libstdc++ -Wl,--gc-sections,--version-script=$work/exports" \
  uv build --python .cache/auditwheel/bin/python --out-dir "$work" >"$work/log" 2>&1 ||
  { cat "$work/log" >&2 && exit 1; }

rm -rf dist
PATH=$root/.cache/auditwheel/bin:$PATH auditwheel repair --plat "manylinux_2_17_$machine" \
  --only-plat --exclude libtensorflow_framework.so.2 --wheel-dir dist "$work"/*.whl
cp "$work"/*.tar.gz dist
ls -l dist
