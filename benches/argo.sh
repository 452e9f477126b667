#!/usr/bin/env bash
# benches/argo.sh [SIZE...]: gives a real Argo CD a zone of that many environments, then a commit that changes one.
# Each size gets a lab of its own (.ci/lab). No pod runs, so each app is a chart with one ConfigMap.
# GENERATE_PATHS=1 gives each environment's parent and namespace Applications `manifest-generate-paths`.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export ZONEGEN=${ZONEGEN:-$root/target/release/zonegen}

if [[ -z ${SIZE:-} ]]; then
  [[ -x $ZONEGEN ]] || cargo build --quiet --release --manifest-path "$root/Cargo.toml"
  sizes=("$@")
  ((${#sizes[@]})) || sizes=(10 100)
  echo '| Environments | What | Seconds | Renders | Controller CPU seconds | Repo server CPU seconds | Controller peak MiB |'
  echo '|--:|---|--:|--:|--:|--:|--:|'
  for size in "${sizes[@]}"; do
    # Argo CD's own default. The commit is announced, as a forge's webhook would.
    SIZE=$size LAB_POLL=120 "$root/.ci/lab" "$root/benches/argo.sh"
  done
  exit
fi

cd "$(mktemp -d -p "$LAB")"
export HOME=$PWD GIT_CONFIG_NOSYSTEM=1
git config --global user.name Benchmark
git config --global user.email benchmark@example.com
git config --global init.defaultBranch main

write_chart() {
  mkdir -p "$1/templates"
  echo "{ apiVersion: v2, name: $1, version: 1.0.0 }" >"$1/Chart.yaml"
  echo "$2" >"$1/templates/object.yaml"
}

write_zone() {
  cat <<YAML
apiVersion: zonegen/v1
kind: Zone
name: bench
target: { repo: "file://$HOME/target.git" }
quota: { cpu: 2, memory: 4Gi }
clusters: { main: { kubernetes: "1.34" } }
presets:
  team:
    apps:
      api:
        source: { repo: "file://$HOME/api", revision: main, path: . }
        selector: { app: api }
        ingress: [{ from: ingress-controller, ports: [8000] }]
    environments: { dev: {}, prod: {} }
projects:
YAML
  seq --format '  p%g: { use: [team] }' $((SIZE / 2))
}

add_generate_paths() {
  local annotated='{ metadata: { annotations: { argocd.argoproj.io/manifest-generate-paths: . } } }'
  echo 'overlays: [paths]' >>zones/bench/zone.yaml
  mkdir -p overlays/paths
  cat >overlays/paths/overlay.yaml <<YAML
patches:
  - { target: { kind: Application, name: .*-namespace }, patch: $annotated }
  - { target: { kind: ApplicationSet, name: dso-appset }, patch: { spec: { template: $annotated } } }
YAML
  # Argo CD compares paths only in a repository that is declared to be git.
  kubectl create secret generic target --from-literal type=git --from-literal "url=file://$HOME/target.git"
  kubectl label secret target argocd.argoproj.io/secret-type=repository
}

# The ID of the process of Argo CD that was started with a flag.
process() { pgrep --full --newest "argocd .*$1"; }
controller() { process --app-resync; }
repo_server() { process --revision-cache-expiration; }
# With its children's, which for the repo server are git and Helm.
cpu_ticks() { awk '{ print $14 + $15 + $16 + $17 }' "/proc/$1/stat"; }
# The repo server asks its cache twice before it renders a source: before and after it locks the repository.
renders() { awk '/manifest cache miss/ { misses++ } END { print int(misses / 2) }' "$LAB/repo-server.log"; }

# measure WHAT COMMAND...: runs the command, and prints a row once the zone has converged.
measure() {
  local start=$SECONDS tick controller_before repo_before renders_before
  tick=$(getconf CLK_TCK)
  controller_before=$(cpu_ticks "$(controller)")
  repo_before=$(cpu_ticks "$(repo_server)")
  renders_before=$(renders)

  "${@:2}" >/dev/null
  "$ZONEGEN" status --wait --timeout 1h --context lab >/dev/null 2>&1

  printf '| %s | %s | %s | %s | %s | %s | %s |\n' "$SIZE" "$1" $((SECONDS - start)) $(($(renders) - renders_before)) \
    $((($(cpu_ticks "$(controller)") - controller_before) / tick)) $((($(cpu_ticks "$(repo_server)") - repo_before) / tick)) \
    "$(awk '/VmHWM/ { print int($2 / 1024) }' "/proc/$(controller)/status")"
}

change_one() {
  sed -i 's/p1: { use: \[team\]/&, environments: { dev: { quota: { cpu: 3 } } }/' zones/bench/zone.yaml
  "$ZONEGEN" build --push 2>/dev/null
  # The repo server remembers a branch's tip for two seconds.
  sleep 2
  kubectl annotate applications --all --overwrite argocd.argoproj.io/refresh=normal
}

write_chart api '{ apiVersion: v1, kind: ConfigMap, metadata: { name: settings } }'
git -C api init --quiet && git -C api add --all && git -C api commit --quiet --message chart
git init --quiet --bare target.git
mkdir -p spec/zones/bench && cd spec
write_zone >zones/bench/zone.yaml
[[ -z ${GENERATE_PATHS:-} ]] || add_generate_paths >/dev/null
"$ZONEGEN" build >/dev/null 2>&1
git init --quiet && git add --all && git commit --quiet --message zone
"$ZONEGEN" build --push >/dev/null 2>&1

# The lab does not install Argo CD's chart, so its settings are taken from the generated values.
bootstrap=$PWD/out/bench/zone-bench/bootstrap
(cd .. && write_chart settings '{{ toYaml (dict "data" .Values.configs.cm) }}')
helm template ../settings --values "$bootstrap/helm/argo-cd-values.yaml" |
  kubectl patch configmap argocd-cm --type merge --patch-file /dev/stdin >/dev/null

measure 'first sync' kubectl apply --server-side -f "$bootstrap"
measure 'one environment changed' change_one
