# shellcheck shell=bash
# Finds the tools that the scripts need, and installs missing ones under .tools/, without root.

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

pip() {
  if [[ ! -x $tools/python/bin/pip ]]; then
    quietly python3 -m venv --system-site-packages "$tools/python" ||
      fail "Installing the tools needs Python 3.11 or later, with venv."
    hash -r
  fi
  "$tools/python/bin/pip" --quiet --disable-pip-version-check "$@"
}

# Installs ci/requirements/NAME.txt into the virtual environment.
install_python() {
  pip install --requirement "$root/ci/requirements/$1.txt"
  hash -r
}

# Unpacks the wheels of ci/requirements/NAME.txt, which hold headers and libraries, into .tools/NAME.
unpack_wheels() {
  local requirements=$root/ci/requirements/$1.txt
  if ! cmp --silent "$requirements" "$tools/$1/requirements.txt"; then
    rm -rf "${tools:?}/$1"
    pip install --no-deps --retries 1 --target "$tools/$1" --requirement "$requirements" || return
    cp "$requirements" "$tools/$1/requirements.txt"
  fi
}

# install_conda PREFIX PACKAGE...
install_conda() {
  local verb=create
  [[ -d $1/conda-meta ]] && verb=install
  quietly micromamba "$verb" --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

# Unpacks a program or library into .tools/system: install_system CONDA_PACKAGES DEBIAN_PACKAGE...
install_system() {
  local conda_packages apt=$tools/apt
  read -ra conda_packages <<<"$1"
  shift
  if has apt-get; then
    local options=(-o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache")
    mkdir -p "$apt/lists/partial" "$apt/cache" "$tools/system"
    quietly apt-get "${options[@]}" update
    (cd "$apt" && quietly apt-get "${options[@]}" download "$@")
    for archive in "$apt"/*.deb; do
      dpkg --extract "$archive" "$tools/system"
    done
  elif has micromamba; then
    install_conda "$tools/system" "${conda_packages[@]}"
  else
    fail "Install ${conda_packages[*]} with your package manager. Neither apt-get nor micromamba is here to do it."
  fi
}

need_build_tools() {
  has nvcc || fail "nvcc was not found. Install the CUDA Toolkit, or put its bin directory on PATH."
  local oldest=3.22 version
  version=$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p') || true
  if ! { has ninja || has make; } || ! printf '%s\n' "$oldest" "${version:-0}" | sort --version-sort --check=quiet; then
    install_python build
  fi
  if has ninja; then
    export CMAKE_GENERATOR=Ninja
  fi
}

need_test_tools() {
  has ninja || install_python build # The lit tests ask it what it would rebuild.
  need_build_tools
  has_package GTest GTest::gmock || install_system "gtest gmock" libgtest-dev libgmock-dev
  has_package TBB TBB::tbb || install_system tbb-devel libtbb-dev libtbb12 libtbbmalloc2 libtbbbind-2-5
  install_python test
  unpack_wheels rmm
  unpack_wheels rmm-cmake
}

# Whether CMake finds a package and a target of it: has_package NAME TARGET
has_package() {
  local probe=$tools/probe
  rm -rf "$probe"
  mkdir -p "$probe"
  printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(probe CXX)' "find_package($1 CONFIG REQUIRED)" \
    "get_target_property(type $2 TYPE)" >"$probe/CMakeLists.txt"
  cmake -S "$probe" -B "$probe/build" &>/dev/null
}

# Configures a build for this machine's GPU, if it has one: configure DIRECTORY CMAKE_ARGUMENT...
configure() {
  local directory=$1 architectures
  shift
  architectures=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2-real/p' | sort -u | paste -sd ';') || true
  quietly cmake -S "$root" -B "$directory" \
    "-DCMAKE_CUDA_ARCHITECTURES=${CUDAARCHS:-${architectures:-75-virtual}}" "$@"
}

# Ninja's default is two more jobs than cores, and each nvcc takes gigabytes.
build() {
  cmake --build "$@" --parallel "$(nproc)"
}
