#!/bin/sh
# Installs python, libpython, icarus, simulator, compiler, riscv, sox or verilator if it is missing.
set -eu

PYTHON=${PYTHON:-python3}

has() { command -v "$1" >/dev/null 2>&1; }

as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    echo "That needs root, and there is no sudo. As root, run: $*" >&2
    return 2
  fi
}

# The package's name for apt, dnf, pacman and Homebrew.
install_package() {
  echo "$tool is missing; installing it with the system's package manager."
  if has apt-get; then
    as_root sh -c "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $1"
  elif has dnf; then
    as_root dnf install -y "$2"
  elif has pacman; then
    as_root pacman -S --noconfirm "$3"
  elif has brew; then
    brew install "$4"
  else
    echo "No package manager was found; install $1 and try again." >&2
    return 2
  fi
}

python_version() { "$PYTHON" -c 'import sys; print("%d.%d" % sys.version_info[:2])'; }

# Debian keeps ensurepip, which `venv` needs, in a package of its own.
need_python() {
  has "$PYTHON" || install_package python3-venv python3 python python
  if ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "neurochip needs Python 3.11 or later. Name one, as in: make PYTHON=python3.11" >&2
    exit 2
  fi
  tool="Python's venv module"
  "$PYTHON" -c 'import ensurepip, venv' 2>/dev/null ||
    install_package "python$(python_version)-venv" python3 python python
}

# cocotb loads Python into the simulator, and Debian's python3 comes without the library for that.
need_libpython() {
  tool="Python's shared library"
  "$PYTHON" -m find_libpython >/dev/null 2>&1 ||
    install_package "libpython$(python_version)" python3-libs python python
}

need_icarus() {
  tool="Icarus Verilog"
  has iverilog || install_package iverilog iverilog iverilog icarus-verilog
}

need_compiler() {
  tool="A C++ compiler"
  has c++ || has g++ || has clang++ || install_package g++ gcc-c++ gcc gcc
}

need_riscv() {
  tool="A RISC-V compiler"
  has riscv64-unknown-elf-gcc || has riscv64-elf-gcc || has riscv64-linux-gnu-gcc ||
    install_package gcc-riscv64-unknown-elf gcc-riscv64-linux-gnu riscv64-elf-gcc riscv64-elf-gcc
}

need_sox() { has sox || install_package sox sox sox sox; }

# Some Pythons have no shared library to install. CXXRTL needs none.
need_simulator() {
  if ! { need_libpython && "$PYTHON" -m find_libpython >/dev/null 2>&1 && need_icarus; }; then
    echo "Icarus Verilog cannot be used here, so CXXRTL will simulate."
    need_compiler
  fi
}

# cocotb 2 needs Verilator 5.036 or later, which is newer than many distributions have.
has_verilator() {
  has verilator && [ "$(verilator --version | awk '{ print ($2 >= 5.036) }')" -eq 1 ]
}

install_verilator() {
  for conda in micromamba mamba conda; do
    if has $conda; then
      echo "Verilator 5.036 or later is missing; installing it from conda-forge into .tools/."
      $conda create -y -q -p "$PWD/.tools/verilator" --override-channels -c conda-forge verilator
      return
    fi
  done
  if has brew; then
    brew install verilator
  else
    echo "Verilator 5.036 or later is missing, and there is no conda or Homebrew to install it." >&2
    echo "The tests that need it will be skipped." >&2
  fi
}

tool=$1
case $tool in
  python | libpython | icarus | simulator | compiler | riscv | sox) "need_$tool" ;;
  verilator) has_verilator || install_verilator ;;
esac
