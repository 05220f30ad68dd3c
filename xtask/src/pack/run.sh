#!/bin/sh
# Runs rockernel's conformance suite and examples on this machine's GPU, and prints a short report.
# ROCKERNEL_DEVICE=hip:1 chooses another device. The whole output goes to the log that the report names.
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d) || exit
log=$scratch/conformance.log
export ROCKERNEL_NOT_RUN_LOG=$scratch/not-run
status=0

"$here/conformance" --color never >"$log" 2>&1 || status=1
# One test takes most of the GPU's memory, so the two suites do not run at once.
"$here/algorithm-tests" --color never >>"$log" 2>&1 || status=1
uname -srm
grep -aE '^rockernel|^error|^---- |^test result' "$log"
[ ! -s "$ROCKERNEL_NOT_RUN_LOG" ] || sed 's/^/not run: /' "$ROCKERNEL_NOT_RUN_LOG"
[ "$(grep -ac '^test result' "$log")" -ge 2 ] || { echo "A suite stopped early, at:"; tail -n 5 "$log"; }

for example in "$here"/examples/*; do
    if (cd "$scratch" && TMPDIR=$scratch "$example") >>"$log" 2>&1; then
        echo "example ${example##*/} ... ok"
    elif [ $? = 77 ]; then
        echo "example ${example##*/} ... not run: a tool is missing"
    else
        echo "example ${example##*/} ... FAILED"
        status=1
    fi
done

echo "The whole output is in $log"
exit $status
