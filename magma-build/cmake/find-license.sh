#!/bin/sh
# Copies the licence of the library $1 to $2, and writes its path to $3. Both are empty if there is none.
library=$1 copy=$2 list=$3
: >"$copy"
: >"$list"

take() {
  for file; do
    if [ -f "$file" ] && [ -s "$file" ]; then
      cp "$file" "$copy" && printf '%s\n' "$file" >"$list"
      exit
    fi
  done
}

real=$(readlink -f "$library")
name=${library##*/}
name=${name%.a}
for path in "$library" "$real"; do
  folder=$(dirname "$path")
  take "$folder"/LICEN[CS]E* "$folder"/COPYING* "$folder"/COPYRIGHT*
  for shared in "$folder"/../share/licenses "$folder"/../share/doc; do
    take "$shared/${name#lib}"/LICEN[CS]E* "$shared/${name#lib}"/COPYING*
  done
  case $folder in
    */lib | */lib64) take "$folder"/../LICEN[CS]E* "$folder"/../COPYING* "$folder"/../EULA* ;;
  esac
  # Intel's wheels have it in their metadata only.
  case $name in
    libmkl_*) take "$folder"/../mkl_static-*.dist-info/LICENSE* "$folder"/../mkl_static-*.dist-info/licenses/LICENSE* ;;
  esac
done
if package=$(dpkg-query --search "$real" 2>/dev/null); then
  take "/usr/share/doc/${package%%:*}/copyright"
fi
