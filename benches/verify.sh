#!/usr/bin/env bash
# benches/verify.sh [APPS...]: times `zonegen verify` beside one `helm template` for each app, at the same parallelism,
# and `diff --rendered` beside `diff`.
# The apps share 20 charts, each in a git repository of its own on this disk. Needs helm and GNU time.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
zonegen=${ZONEGEN:-$root/target/release/zonegen}
[[ -n ${ZONEGEN:-} ]] || cargo build --quiet --release --manifest-path "$root/Cargo.toml"
sizes=("$@")
((${#sizes[@]})) || sizes=(300 3000)
rounds=${ROUNDS:-3} charts=20

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HOME=$work GIT_CONFIG_NOSYSTEM=1 ZONEGEN_CACHE=$work/cache
git config --global user.name Benchmark
git config --global user.email benchmark@example.com
# shellcheck source=benches/measure.sh
source "$root/benches/measure.sh"

# The demo's chart, with a ConfigMap of 200 settings, and a name of its own.
write_chart() {
  local chart=$work/chart$1/chart
  mkdir -p "${chart%/*}"
  cp -R "$root/examples/shop/chart" "$chart"
  sed -i "s/^name: .*/name: chart$1/" "$chart/Chart.yaml"
  { echo settings: && seq 200 | sed 's/.*/  setting&: value &/'; } >>"$chart/values.yaml"
  cat >"$chart/templates/settings.yaml" <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data: {{ toYaml .Values.settings | nindent 2 }}
YAML
  git -C "${chart%/*}" init --quiet --initial-branch main
  git -C "${chart%/*}" add --all
  git -C "${chart%/*}" commit --quiet --message 'Add the chart'
}

# One environment to a project, each with three apps, of which the first calls the second.
# Beside the zone, `calls` gets the arguments of one `helm template` for each app.
write_zone() {
  local project app chart values number=0
  printf '%s\n' 'apiVersion: zonegen/v1' 'kind: Zone' 'name: bench' \
    'target: { repo: https://git.example.com/infra/bench.git }' 'quota: { cpu: 4, memory: 4Gi }' \
    'clusters: { main: { kubernetes: "1.34", distribution: rke2 } }' 'network: { sameNamespace: false }' 'projects:'
  for project in $(seq $((size / 3))); do
    printf '%s\n' "  p$project:" '    environments: { prod: {} }' '    apps:'
    for app in web api jobs; do
      chart=chart$((number++ % charts + 1))
      values="image: harbor.example.com/p$project/$app:1.0, host: $app.p$project.example.com"
      [[ $app != web ]] || values+=', env: { API_URL: "http://api" }'
      echo "{ $values }" >"values/p$project-$app.yaml"
      echo "$app $work/$chart/chart --namespace p$project-prod --values values/p$project-$app.yaml" >>calls
      cat <<YAML
      $app:
        source: { repo: "file://$work/$chart", revision: main, path: chart, values: { $values } }
        selector: { app.kubernetes.io/name: $app }
        ingress: [{ from: ingress-controller, ports: [8080] }]
YAML
      [[ $app != web ]] || echo '        egress: [{ to: { app: api }, ports: [8080] }]'
    done
  done
}

as_it_is() { :; }
empty_cache() { rm -rf "$ZONEGEN_CACHE"; }
change_one_app() { sed -i "s|/p1/api:[0-9.]*|/p1/api:1.$RANDOM|" zones/bench/zone.yaml; }

for number in $(seq $charts); do write_chart "$number"; done

echo '| Apps | What | Seconds | CPU seconds | Peak MiB |'
echo '|--:|---|--:|--:|--:|'
for size in "${sizes[@]}"; do
  mkdir -p "$work/$size"/{zones/bench,values}
  cd "$work/$size"
  write_zone >zones/bench/zone.yaml
  measure "$size" 'helm template for each app' "$rounds" as_it_is "xargs -P $(nproc) -L 1 helm template <calls"
  measure "$size" 'verify, empty cache' "$rounds" empty_cache "'$zonegen' verify --deny-warnings"
  measure "$size" 'verify, one app changed' "$rounds" change_one_app "'$zonegen' verify --deny-warnings"
  "$zonegen" build &>/dev/null
  measure "$size" 'one helm template' "$rounds" as_it_is "helm template $(head -n 1 calls)"
  measure "$size" 'diff, one app changed' "$rounds" change_one_app "'$zonegen' diff"
  measure "$size" 'diff --rendered, one app changed' "$rounds" change_one_app "'$zonegen' diff --rendered"
done
