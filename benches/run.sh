#!/usr/bin/env bash
# benches/run.sh [SIZE...]: times zonegen beside helm, sops and git on zones of that many environments.
# Needs helm, sops, age-keygen and GNU time; `PATH=$(.ci/tools):$PATH` gives the first three.
# sops takes one process per secret, so the other pipeline is run only up to PIPELINE_UP_TO environments.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
zonegen=${ZONEGEN:-$root/target/release/zonegen}
[[ -n ${ZONEGEN:-} ]] || cargo build --quiet --release --manifest-path "$root/Cargo.toml"
sizes=("$@")
((${#sizes[@]})) || sizes=(10 1000 10000)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HOME=$work GIT_CONFIG_NOSYSTEM=1 SOPS_AGE_KEY_FILE=$work/admin SOPS_DISABLE_VERSION_CHECK=1
git config --global user.name Benchmark
git config --global user.email benchmark@example.com
git config --global gc.auto 0
for key in admin cluster other; do age-keygen -o "$work/$key" 2>/dev/null; done
admin=$(age-keygen -y "$work/admin")
cluster=$(age-keygen -y "$work/cluster")
other=$(age-keygen -y "$work/other")
# shellcheck source=benches/measure.sh
source "$root/benches/measure.sh"

# Two environments to a project, each with one app, one secret of three keys and one shared secret.
write_zone() {
  cat <<YAML
apiVersion: zonegen/v1
kind: Zone
name: bench
target: { repo: https://git.example.com/infra/bench.git }
admins: [$admin]
quota: { cpu: 2, memory: 4Gi }
clusters:
  main:
    kubernetes: "1.34"
    recipients: [$cluster]
    apiServer: { addresses: [192.0.2.10] }
addons: { sops: {} }
secrets:
  registry: { keys: { token: { generate: 32 } } }
sharedSecrets: [registry]
presets:
  web:
    source: { revision: main, path: chart }
    selector: { app: api }
    ingress: [{ from: ingress-controller, ports: [8000] }]
    egress: [{ to: api-server }]
  team:
    secrets:
      db: { keys: { user: { generate: 16 }, password: { generate: 32 }, token: { generate: 32 } } }
    environments: { dev: {} }
projects:
YAML
  for project in $(seq $((size / 2))); do
    cat <<YAML
  p$project:
    groups: { readWrite: [/p$project/devops], readOnly: [/p$project/developers] }
    use: [team]
    apps:
      api: { use: [web], source: { repo: https://git.example.com/p$project/api.git } }
    environments:
      prod: { quota: { cpu: 4 } }
YAML
  done
}

# The chart is one of zonegen's own environments with its names turned into variables, so both make the same objects.
write_chart() {
  local model=$1/out/bench/zone-bench/environments/p1/main/dev
  mkdir -p chart/templates plain
  printf 'apiVersion: v2\nname: zone\nversion: 1.0.0\n' >chart/Chart.yaml
  {
    echo '{{- range .Values.environments }}'
    find "$model" -mindepth 2 -name '*.yaml' ! -name 'secret-db.sops.yaml' -exec sed -s '1s/.*/---/' {} + |
      sed -e 's/\bp1\b/{{ .project }}/g' -e 's/\bdev\b/{{ .name }}/g' -e 's/\(\.cpu: \)"2"/\1{{ quote .cpu }}/'
    echo '{{- end }}'
  } >chart/templates/environments.yaml
  echo environments: >values.yaml
  for project in $(seq $((size / 2))); do
    for name in dev prod; do
      echo "  - { project: p$project, name: $name, cpu: 4 }" >>values.yaml
      printf 'apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: db, namespace: %s}\n%s\n' \
        "p$project-$name" "spec: {secretTemplates: [{name: db, stringData: {user: u, password: p, token: t}}]}" \
        >"plain/p$project-$name.yaml"
    done
  done
}

as_it_is() { :; }
unbuilt() { rm -rf out secrets; }
empty_repository() { rm -rf target && git init --quiet target 2>/dev/null; }
change_one_line() { sed -i "0,/prod: .*/s//prod: { quota: { cpu: $((RANDOM + 5)) } }/" zones/bench/zone.yaml; }
change_one_value() { sed -i "0,/cpu: .*/s//cpu: $((RANDOM + 5)) }/" values.yaml; }
change_admins() { sed -i "s/^admins: .*/admins: [$admin$( (($1 % 2)) && echo ", $other")]/" zones/bench/zone.yaml; }

render='helm template zone chart --values values.yaml >target/zone.yaml'
commit='git -C target add --all && git -C target commit --quiet --message build'
# shellcheck disable=SC2016 # The shell that is timed expands these.
seal='for file in plain/*; do sops encrypt --encrypted-regex "^(data|stringData)$" "$file" >"target/${file#*/}"; done'

echo '| Environments | What | Seconds | CPU seconds | Peak MiB |'
echo '|--:|---|--:|--:|--:|'
for size in "${sizes[@]}"; do
  # Short runs get more rounds, so that they do not all fall in one of the machine's slow spells.
  rounds=${ROUNDS:-$((size > 1000 ? 3 : 10))}
  mkdir -p "$work/$size"/{zonegen,pipeline}
  cd "$work/$size/zonegen"
  mkdir -p zones/bench
  write_zone >zones/bench/zone.yaml
  measure "$size" 'first build' "$rounds" unbuilt "'$zonegen' build"
  measure "$size" 'rebuild, one line changed' "$rounds" change_one_line "'$zonegen' build"
  measure "$size" 'check' "$rounds" as_it_is "'$zonegen' check"
  measure "$size" 'diff' "$rounds" change_one_line "'$zonegen' diff"
  measure "$size" 'report' "$rounds" as_it_is "'$zonegen' report"
  measure "$size" 'secret rekey' "$rounds" change_admins "'$zonegen' secret rekey"
  if ((size <= ${PIPELINE_UP_TO:-1000})); then
    cd ../pipeline
    write_chart ../zonegen
    SOPS_AGE_RECIPIENTS=$admin,$cluster measure "$size" 'helm, sops and git: first build' 1 empty_repository "$render; $seal; $commit"
    measure "$size" 'helm and git: one line changed' "$rounds" change_one_value "$render; $commit"
  fi
  cd "$work"
  rm -rf "${work:?}/$size"
done
