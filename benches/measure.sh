# shellcheck shell=bash
# measure SIZE LABEL ROUNDS PREPARE COMMAND: prints a row with the fastest round's seconds, CPU seconds and peak MiB.
# It keeps its files in the folder $work.
measure() {
  local round start
  for round in $(seq "$3"); do
    $4 "$round"
    sync
    start=$EPOCHREALTIME
    command time -f '%U %S %M' -o "${work:?}/usage" bash -ec "$5" >/dev/null 2>"${work:?}/log" || { cat "${work:?}/log" >&2; exit 1; }
    echo "$start $EPOCHREALTIME $(cat "${work:?}/usage")"
  done | awk -v size="$1" -v label="$2" '
    NR == 1 || $2 - $1 < best { best = $2 - $1; cpu = $3 + $4; peak = $5 / 1024 }
    END { printf "| %d | %s | %.3f | %.2f | %.0f |\n", size, label, best, cpu, peak }'
}
