# Loads libraries with every symbol bound, searching the toolkit that MAGMA lies in as a program
# linked against that toolkit would.
# Arguments: MAGMA's folder, the libraries to load with colons between them, files that must exist.
# shellcheck shell=sh
home=$1 libraries=$2 toolkit=${1%/*}
shift 2
for file; do
  [ -r "$file" ] || { echo "$file cannot be read" >&2; exit 1; }
done
search=$home/lib:$toolkit/lib64:$toolkit/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
LD_LIBRARY_PATH=$search LD_BIND_NOW=1 LD_PRELOAD=$libraries exec /bin/sh -c :
