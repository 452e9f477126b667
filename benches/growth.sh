#!/usr/bin/env bash
# benches/growth.sh [SHAPE...]: what each shape of input costs at one size and at ten times that size,
# then how soon input past a limit is refused. Exits 1 if a figure misses its target.
# Needs git and GNU time.
# shellcheck disable=SC2317 # The shapes are called by name.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
zonegen=${ZONEGEN:-$root/target/release/zonegen}
[[ -n ${ZONEGEN:-} ]] || cargo build --quiet --release --manifest-path "$root/Cargo.toml"
rounds=${ROUNDS:-3}
max_growth=15 max_refusal_seconds=2 max_refusal_mib=381

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HOME=$work GIT_CONFIG_NOSYSTEM=1

# each COUNT TEXT: prints TEXT that many times, with each @ replaced by the count so far.
each() {
  local number
  for number in $(seq "$1"); do echo "${2//@/$number}"; done
}

# zone [LINE...]: writes zone.yaml with these lines more, and the project `shop` from standard input.
zone() {
  mkdir -p zones/bench/projects
  cat >zones/bench/projects/shop.yaml
  printf '%s\n' 'apiVersion: zonegen/v1' 'kind: Zone' 'name: bench' \
    'target: { repo: https://git.example.com/infra/bench.git }' 'quota: { cpu: 2, memory: 4Gi }' \
    'clusters: { main: { kubernetes: "1.34" } }' "$@" >zones/bench/zone.yaml
}

environments() { echo environments: && each "$1" '  e@: {}'; }
overlay() { mkdir -p overlays/tweak && cat >overlays/tweak/overlay.yaml; }
build() { "$zonegen" build >"$work/log" 2>&1 || { cat "$work/log" >&2 && exit 1; }; }
source='source: { repo: https://git.example.com/shop/api.git, revision: main, path: chart }'

# Each shape writes its input, at the size that it is given, to the current folder.

manifests() {
  each $(($1 / 3)) '---
apiVersion: apps/v1
kind: Deployment
metadata: { name: app@ }
spec:
  selector: { matchLabels: { app: app@ } }
  template:
    metadata: { labels: { app: app@, tier: web } }
    spec:
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: app
          image: registry.example.com/app:1.0
          envFrom: [{ configMapRef: { name: app@ } }]
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
{ apiVersion: v1, kind: ConfigMap, metadata: { name: app@ }, data: { level: info } }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: app@ }
spec: { podSelector: { matchLabels: { tier: web, app: app@ } }, policyTypes: [Egress], egress: [{}] }' >manifests.yaml
}

patch_for_each() {
  environments "$1" | zone 'overlays: [tweak]'
  { echo patches: && each "$1" '  - target: { kind: ResourceQuota, namespace: shop-e@ }
    patch: [{ op: add, path: /spec/hard/pods, value: "@" }]'; } | overlay
}

patches_on_all() {
  environments 100 | zone 'overlays: [tweak]'
  { echo patches: && each "$1" '  - target: { kind: Namespace }
    patch: { metadata: { annotations: { note@: text } } }'; } | overlay
}

removal() {
  environments $(($1 + 1)) | zone
  build
  environments 1 | zone
}

apps() {
  { environments 1 && echo apps: && each "$1" "  a@:
    $source
    selector: { app: a@ }
    ingress: [{ from: { cidr: 192.0.2.0/24 }, ports: [8000] }]"; } | zone
}

peers() {
  { environments 1 && echo "apps:
  api:
    $source
    selector: { app: api }
    egress:" && each "$1" '      - { to: { namespace: peer@ }, ports: [8000] }'; } | zone
}

change_ports() { build && sed -i 's/8000/8001/' zones/bench/projects/shop.yaml; }
changed_apps() { apps "$1" && change_ports; }
changed_peers() { peers "$1" && change_ports; }

# The aliases expand to 250,000 values.
aliases() {
  { environments "$1" && echo "x-row: &row [$(each 500 a, | tr -d '\n')]
vars: { table: [$(each 500 '*row,' | tr -d '\n')] }"; } | zone
}

apps_in_each() { { environments "$1" && echo apps: && each "$1" "  a@: { $source }"; } | zone; }

doubling_template() {
  environments 100 | zone 'overlays: [tweak]'
  echo 'resources: [big.yaml.tera]' | overlay
  { echo '{% set s = "a" %}' && each "$1" '{% set_global s = s ~ s %}'; } >overlays/tweak/big.yaml.tera
}

# measure SHAPE SIZE STATUS ARGUMENT...: prints the cheapest round's CPU seconds and peak MiB.
measure() {
  local shape=$1 size=$2 expected=$3 status TIMEFORMAT='%3U %3S'
  shift 3
  cd "$(mktemp -d -p "$work")"
  "$shape" "$size"
  for _ in $(seq "$rounds"); do
    status=0
    { time command time -q -f %M -o "$work/peak" "$zonegen" "$@" >"$work/log" 2>&1; } 2>"$work/cpu" || status=$?
    ((status == expected)) || { tail "$work/log" >&2 && exit 1; }
    echo "$(<"$work/cpu") $(<"$work/peak")"
  done | awk 'NR == 1 || $1 + $2 < cpu { cpu = $1 + $2; peak = $3 / 1024 } END { print cpu, peak }'
}

wanted=" $* " missed=0
is_wanted() { [[ $wanted == '  ' || $wanted == *" $1 "* ]]; }

# grows LABEL SHAPE SIZE ARGUMENT...
grows() {
  is_wanted "$2" || return 0
  local small large
  small=$(measure "$2" "$3" 0 "${@:4}")
  large=$(measure "$2" $(($3 * 10)) 0 "${@:4}")
  echo "$small $large" | awk -v label="$1" -v size="$3" -v most=$max_growth '{
    printf "| %s | %d | %.3f | %.3f | %.1f | %.0f | %.0f |\n", label, size, $1, $3, $3 / $1, $2, $4
    exit $3 > most * $1 || $4 > most * $2 }' || missed=1
}

# is_refused LABEL SHAPE SIZE
is_refused() {
  is_wanted "$2" || return 0
  local cost
  cost=$(measure "$2" "$3" 1 check)
  echo "$cost" | awk -v label="$1" -v seconds=$max_refusal_seconds -v mib=$max_refusal_mib '{
    printf "| %s | %.3f | %.0f |\n", label, $1, $2
    exit $1 > seconds || $2 > mib }' || missed=1
}

echo '| Shape | N | CPU seconds at N | At 10 N | Times | Peak MiB at N | At 10 N |'
echo '|---|--:|--:|--:|--:|--:|--:|'
grows 'lint: N objects, a third of them Deployments' manifests 300 lint manifests.yaml
grows 'check: a patch for each of N environments' patch_for_each 100 check
grows 'check: N patches that each hit 100 Namespaces' patches_on_all 100 check
grows "diff: N of a project's environments removed" removal 200 diff
grows 'diff: N apps in one environment, each changed' changed_apps 100 diff
grows 'report: N apps in one environment' apps 100 report
grows 'diff: N peers of one app, each changed' changed_peers 300 diff
grows 'report: N peers of one app' peers 300 report
grows 'check: aliases in the vars of N environments' aliases 10 check
echo
echo '| Refused | CPU seconds | Peak MiB |'
echo '|---|--:|--:|'
is_refused '1,000 apps in each of 1,000 environments' apps_in_each 1000
is_refused 'A template that doubles a string 40 times' doubling_template 40
exit $missed
