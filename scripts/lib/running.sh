# shellcheck shell=bash
# Sourced by the test scripts, from the project's top: runs the portable C programs on our libraries.

. scripts/lib/install.sh

# run_program linux|win32|win64 PROGRAM [ARGUMENT...]: on the library in dist/, after building the program.
run_program() {
  local system=$1 program=target/c/$1/$2
  scripts/programs "$1" "$2" >&2
  shift 2
  if [ "$system" = linux ]; then
    LD_LIBRARY_PATH=dist/linux timeout 600 "$program" "$@"
  else
    cp -u "dist/$system/opengl32.dll" "target/c/$system"
    timeout 600 scripts/wine "$program.exe" "$@" | tr -d '\r'
  fi
}

# Restarts the script on an X server of its own. Give it the script's arguments.
restart_under_xvfb() {
  [ -z "${OWN_XVFB-}" ] || return 0
  need_packages xvfb xauth
  OWN_XVFB=1 exec xvfb-run -a -s '-screen 0 1280x1024x24 -noreset' "scripts/${0##*/}" "$@"
}

# same_hashes LABEL REFERENCE_FILE: compares the hashes on its input with those in the file.
same_hashes() {
  if diff "$2" -; then
    echo "$1: the same $(wc -l <"$2") pictures"
  else
    echo "$1: the pictures above differ" >&2
    return 1
  fi
}
