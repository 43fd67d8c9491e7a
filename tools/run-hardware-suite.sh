#!/usr/bin/env bash
# Becomes `run` in the folder that hardware-suite.sh builds. Prints a table of the checks whose
# names hold FILTER, keeps their output in logs/, and fails if any did.
#   run [FILTER]
set -uo pipefail
cd "$(dirname "$0")" || exit
filter=${1:-}
passed=0 failed=0
mkdir -p logs

# check NAME COMMAND...: a process each, since a kernel's fault spoils the one that it happens in.
check() {
  [[ $1 == *"$filter"* ]] || return 0
  local log=logs/${1//[^A-Za-z0-9_]/-}.txt start=$SECONDS result=pass
  if ! timeout 600 "${@:2}" >"$log" 2>&1 </dev/null; then
    result=FAIL
  elif [[ $1 == example* ]] && grep -qi emulating "$log"; then
    result="FAIL: emulated"
  fi
  if [[ $result == pass ]]; then ((++passed)); else ((++failed)); fi
  echo "| $1 | $result | $((SECONDS - start)) |"
}

command -v nvidia-smi >/dev/null &&
  nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv,noheader
printf '\n| Check | Result | Seconds |\n|---|---|---|\n'
for example in examples/*; do
  check "example ${example#*/}" "$example"
done
for suite in suites/*; do
  # A suite that cannot even list its tests must not pass for an empty one.
  tests=$("$suite" --list --ignored on_gpu | sed -n 's/: test$//p')
  [[ $tests ]] || filter='' check "${suite#*/} lists its tests" false
  for test in $tests; do
    check "${suite#*/} $test" "$suite" --ignored --exact "$test"
  done
done
printf '\n%d passed, %d failed. Their output is in %s/logs.\n' "$passed" "$failed" "$PWD"
((passed > 0 && failed == 0))
