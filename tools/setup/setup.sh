#!/usr/bin/env bash
# Installs what is missing, and nothing that is there.
#
#   setup.sh driver          an OpenCL driver (PoCL) if there is none; never fails
#   setup.sh headers CC...   the OpenCL headers, if that compiler command finds none
#   setup.sh test            all that the tests and linters need
#
# System packages come from apt. The linters, SeaweedFS and Triton go into .tools in the
# checkout, from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/.tools
export PATH=$PATH:$tools/bin

say() { echo "setup: $*" >&2; }
have() { command -v "$1" >/dev/null; }

apt_install() {
	local package missing=() as_root=()
	if ! have apt-get; then
		say "apt-get is not here; install the like of these yourself: $*"
		return 1
	fi
	for package in "$@"; do
		dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	if ((EUID != 0)); then
		as_root=(sudo)
		[ -t 0 ] || as_root+=(-n)
	fi
	say "installing ${missing[*]}"
	"${as_root[@]}" apt-get -qq update &&
		"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Each argument is PROGRAM:PACKAGE.
conda_install() {
	local pair conda missing=() verb=create
	for pair in "$@"; do
		[ -x "$tools/bin/${pair%%:*}" ] || missing+=("${pair#*:}")
	done
	((${#missing[@]})) || return 0
	for conda in micromamba mamba conda; do
		have "$conda" || continue
		[ -d "$tools/conda-meta" ] && verb=install
		say "installing ${missing[*]} into .tools"
		"$conda" "$verb" --quiet --yes --prefix "$tools" --override-channels --channel conda-forge "${missing[@]}" >/dev/null
		return
	done
	for pair in "$@"; do
		if ! have "${pair%%:*}"; then
			say "${pair%%:*} is missing: install it, or install micromamba and run this again"
			return 1
		fi
	done
}

case ${1:-} in
driver)
	if [ "$(uname)" = Linux ] && ! compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null && [ -z "${OCL_ICD_FILENAMES:-}" ]; then
		apt_install pocl-opencl-icd ocl-icd-libopencl1 || say "no OpenCL driver could be installed"
	fi
	;;
headers)
	shift
	if ! have "$1"; then
		say "the layer needs a C compiler, and $1 is not installed; 'make tunedb' builds the command without one"
		exit 1
	fi
	finds_headers() { echo '#include <CL/cl_layer.h>' | "$@" -E -x c - >/dev/null 2>&1; }
	if finds_headers "$@"; then
		exit
	elif apt_install opencl-c-headers 2>/dev/null && finds_headers "$@"; then
		say "installed opencl-c-headers"
	else
		say "the layer needs the OpenCL 3.0 headers: install opencl-c-headers (Debian) or the like, or name their folder with CPPFLAGS=-IDIR"
		exit 1
	fi
	;;
test)
	apt_install e2fsprogs ffmpeg python3-opencv || say "the tests of real programs and of a power cut will be skipped"
	apt_install gcc g++ libc6-dev binutils clang-format git cmake pkg-config dpkg-dev pocl-opencl-icd ocl-icd-opencl-dev \
		opencl-headers oclgrind clblast-utils libclblast-dev python3-pyopencl python3-numpy python3-venv chromium fonts-dejavu-core e2fsprogs mount ||
		say "the tests that need what is missing will be skipped"
	conda_install golangci-lint:golangci-lint=2.12 ruff:ruff=0.16 mypy:mypy tsc:typescript=5.9 weed:seaweedfs
	# Triton's compiler needs no GPU. It has a Python of its own, which stays off PATH.
	tools=$tools/triton conda_install ptxas:triton=3.6 || say "the tests of tunedb.triton will be skipped"
	;;
*)
	say "usage: $0 driver|headers CC...|test"
	exit 2
	;;
esac
