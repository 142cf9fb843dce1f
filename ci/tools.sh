# shellcheck shell=bash
# Puts the tools under .tools/ on PATH, and gives the shell scripts their common steps.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools
PATH=$tools/python/bin:$tools/system/usr/bin:$tools/system/bin:$tools/actionlint/bin:$PATH:${CUDA_PATH:-${CUDA_HOME:-/usr/local/cuda}}/bin
export CMAKE_PREFIX_PATH=$tools/system/usr:$tools/system:$tools/rmm/librmm:$tools/rmm/rapids_logger${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}

fail() {
  echo "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

# Installs what is missing: need_tools_to build|test|lint|benchmark
need_tools_to() {
  python3 "$root/ci/install.py" "$1" || return
  hash -r
  if has ninja; then
    export CMAKE_GENERATOR=Ninja
  fi
}

# Configures a build for this machine's GPU, if it has one: configure DIRECTORY CMAKE_ARGUMENT...
configure() {
  local architectures
  architectures=$(python3 "$root/ci/gpus.py") || return
  quietly cmake -S "$root" -B "$1" "-DCMAKE_CUDA_ARCHITECTURES=$architectures" "${@:2}"
}

# Ninja's default is two more jobs than cores, and each nvcc takes gigabytes.
build() {
  cmake --build "$@" --parallel "$(nproc)"
}
