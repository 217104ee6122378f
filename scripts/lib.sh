# Shared by the scripts beside it. Source it; do not run it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Runtimes that Debian does not package are kept here.
runtimes="${XDG_CACHE_HOME:-$HOME/.cache}/devcopy/runtimes"

say() { printf '\n== %s\n' "$*" >&2; }

# Installs those of the named Debian packages that are missing.
apt_install() {
    local package missing=() sudo=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    say "installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Rust needs a C linker, and rustup does not bring one.
install_linker() { command -v cc >/dev/null || apt_install gcc libc6-dev; }
