#!/bin/sh
# run [DEVICE [JOBS]]: compares the packed kernels with the host, on cuda:0 unless another device is named.
# A driver spends most of the time compiling, so JOBS batches run at once.
here=$(cd "$(dirname "$0")" && pwd)
device=${1:-cuda:0}
logs=$(mktemp -d) || exit
export here device logs

ls "$here/batches" | xargs -P "${2:-6}" -I BATCH sh -c \
    '"$here/batches/BATCH" "$device" >"$logs/BATCH" 2>&1 || echo "BATCH ended with status $?" >>"$logs/BATCH"'

cat "$logs"/* | grep -av -e '^ok ' -e ' kernels agreed with the host ' -e ': [0-9]* of [0-9]* '
agreed=$(cat "$logs"/* | grep -ac '^ok ')
echo "$agreed of KERNELS kernels agreed with the host on $device. The whole output is in $logs"
[ "$agreed" = KERNELS ]
