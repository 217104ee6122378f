# Shared by the scripts beside it. Source it; do not run it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Runtimes that Debian does not package are kept here.
runtimes="${XDG_CACHE_HOME:-$HOME/.cache}/devcopy/runtimes"

# Programs that run without cargo get the same cache as in .cargo/config.toml.
export DEVCOPY_CACHE_DIR=${DEVCOPY_CACHE_DIR-$PWD/target/cache}

# The features that are not on by default.
all_features=trace,cudarc,glam,nalgebra,num-complex,ndarray,tracing

say() { printf '\n== [%ds] %s\n' "$SECONDS" "$*" >&2; }

# Installs those of the named Debian packages that are missing.
apt_install() {
    local package missing=() sudo=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    say "installing ${missing[*]}"
    # apt fails if it is already running, so two scripts take turns under a lock on this file.
    flock scripts/lib.sh "${sudo[@]}" apt-get update -qq
    flock scripts/lib.sh "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Rust needs a C linker, and rustup does not bring one.
install_linker() { command -v cc >/dev/null || apt_install gcc libc6-dev; }

# Installs all that is needed to build the tests and run them on PoCL.
install_pocl() {
    install_linker
    apt_install ocl-icd-libopencl1 pocl-opencl-icd
}

# The importer takes a Clang of any version. PoCL's package usually brings one.
install_clang() { compgen -c clang | grep -xE 'clang(-[0-9]+)?' >/dev/null || apt_install clang; }

# Installs pinned Python packages in $runtimes. No Python code of theirs is used.
pip_install() {
    apt_install python3-venv
    [[ -x $runtimes/bin/pip ]] || python3 -m venv "$runtimes"
    "$runtimes/bin/pip" install --quiet --no-cache-dir --disable-pip-version-check "$@"
}

# The NVRTC that the tests use.
nvrtc=nvidia-cuda-nvrtc==13.0.88
cuda_headers=(nvidia-cuda-runtime==13.0.96 nvidia-cuda-crt==13.0.88 nvidia-cuda-cccl==13.0.85)
nvcc=(nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88)

# The path of the nvcc that `pip_install "${nvcc[@]}"` has installed.
pip_nvcc() { realpath -e "$runtimes"/lib/python*/site-packages/nvidia/cu13/bin/nvcc; }

# The oldest versions that devcopy supports. Their files have the same names, so each has a folder of its own.
old_nvrtcs=(11.7.99 11.8.89)
install_old_nvrtcs() {
    local version
    for version in "${old_nvrtcs[@]}"; do
        [[ -d $runtimes/nvrtc-$version ]] ||
            pip_install --no-deps --target "$runtimes/nvrtc-$version" "nvidia-cuda-nvrtc-cu11==$version"
    done
    # The last gets the toolkit's headers, so that the tests see NVRTC with and without them.
    [[ -d $runtimes/headers-$version ]] ||
        pip_install --no-deps --target "$runtimes/headers-$version" \
            nvidia-cuda-runtime-cu11==11.8.89 nvidia-cuda-nvcc-cu11==11.8.89 nvidia-cuda-cccl-cu11==11.8.89.post1
    ln -sf "$runtimes/headers-$version"/nvidia/cuda_* "$runtimes/nvrtc-$version/nvidia/"
}

# The folder of the libraries of one of $old_nvrtcs.
nvrtc_folder() { realpath -e "$runtimes/nvrtc-$1/nvidia/cuda_nvrtc/lib"; }

# Puts $nvrtc on the library path.
use_nvrtc() {
    local folders=("$runtimes"/lib/python*/site-packages/nvidia/cu13/lib)
    export LD_LIBRARY_PATH=${folders[0]}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# The program that `cargo "$@"` builds, for one target.
built() { cargo "$@" --message-format json-render-diagnostics | grep -o '"executable":"[^"]*' | tail -n 1 | cut -d '"' -f 4; }

# require_tests PROGRAM FILTER: fails if the filter no longer matches any of the program's tests.
require_tests() {
    "$1" --list "$2" | grep ': test' >/dev/null && return
    echo "no test matches '$2'" >&2
    return 1
}
