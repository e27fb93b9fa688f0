# Shell functions that prepare a machine, for ./run, ./test and .ci/run. Each is silent when it has nothing to do.
# The caller sets `root` to the project's folder.

build="$root/build/release"
venv="$root/.venv"

say() { printf '%s\n' "$*" >&2; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { say "$output"; return 1; }
}

# Installs those of the named Debian packages that are missing. On other systems, CMake names what it cannot find.
need_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${Status} ' "$package" 2>/dev/null) == *"ok installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { say "As root, run: apt-get install ${missing[*]}"; return 2; }
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  # One unreachable third-party source fails the update, though the lists that matter have arrived.
  quietly "${as_root[@]}" apt-get update || true
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

need_build_packages() {
  need_packages g++ cmake ninja-build libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev "$@"
}

# Installs requirements/NAME.txt into the project's virtual environment, unless that very list is installed.
need_python_packages() {
  local wanted="$root/requirements/$1.txt" installed="$venv/installed-$1.txt"
  cmp -s "$wanted" "$installed" && return 0
  say "Installing requirements/$1.txt into .venv"
  [[ -x $venv/bin/pip ]] || quietly python3 -m venv "$venv"
  quietly "$venv/bin/python" -m pip install --requirement "$wanted"
  cp "$wanted" "$installed"
}

configure() { quietly cmake -S "$root" --preset release "$@"; }
