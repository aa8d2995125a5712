#!/usr/bin/env bash
# Installs the conformance suite's pinned tools into .tools/. Needs micromamba, go, python3, mvn,
# and Chromium at /usr/bin/chromium or the right to install it with apt.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tools=$(cd "$here/../../.." && pwd)/.tools
mkdir -p "$tools"

# once NAME PINS COMMAND...: runs the command unless NAME is installed with these pins.
once() {
  local name=$1 pins=$2
  shift 2
  [ "$(cat "$tools/$name.pins" 2>/dev/null)" = "$pins" ] && return
  echo "installing $name" >&2
  rm -rf "${tools:?}/$name"
  "$@"
  printf '%s' "$pins" >"$tools/$name.pins"
}

from_conda() {
  local name=$1
  shift
  once "$name" "$*" micromamba create --quiet --yes --prefix "$tools/$name" --channel conda-forge "$@"
}

make_venv() {
  python3 -m venv "$tools/$1"
  "$tools/$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$here/$1.txt"
}

from_pypi() {
  once "$1" "$(cat "$here/$1.txt")" make_venv "$1"
}

from_go() {
  once "$1" "$2" env GOBIN="$tools/$1/bin" go install "$2"
}

build_go() {
  mkdir "$tools/$1"
  cp "$here/$2" "$tools/$1"
  (cd "$tools/$1" && go mod init "$1" && go get "$3" && go mod tidy && go build -o "bin/$1")
}

# from_go_source NAME FILE MODULE: builds one of our own Go files against a pinned module.
from_go_source() {
  once "$1" "$3 $(cat "$here/$2")" build_go "$@"
}

from_maven() {
  once "$1" "$(cat "$here/$1.xml")" mvn --quiet --batch-mode --file "$here/$1.xml" \
    dependency:copy-dependencies -DoutputDirectory="$tools/$1"
}

unpack_artifact() {
  mvn --quiet --batch-mode dependency:copy -Dartifact="$2" -DoutputDirectory="$tools/$1"
  (cd "$tools/$1" && tar --extract --file ./*.tar.gz && rm ./*.tar.gz)
}

# from_maven_archive NAME ARTIFACT: a program that its makers publish whole, as one archive.
from_maven_archive() {
  once "$1" "$2" unpack_artifact "$@"
}

from_npm() {
  once npm "$*" npm install --silent --ignore-scripts --prefix "$tools/npm" "$@"
}

# The benchmarks' peer is installed only when they ask for it.
if [ "${1:-}" = dlt ]; then
  from_pypi dlt
  exit
fi

conda_tools() {
  from_conda terraform terraform=1.15.5 opentofu=1.11.5 terraform-provider-google=6.49.2 \
    terraform-provider-time=0.13.1
  from_conda node nodejs=24.16.0
  from_conda checkov checkov=3.2.489
  from_conda terragrunt terragrunt=1.0.6 tflint=0.62.1
  from_conda gh gh=2.102.0
  from_conda actionlint actionlint=1.7.12 shellcheck=0.11.0
  from_conda postgresql postgresql=18.6
}

go_tools() {
  from_go fake-gcs-server github.com/fsouza/fake-gcs-server@v1.56.1
  from_go_source pstest serve_pstest.go cloud.google.com/go/pubsub/v2@v2.6.2
  from_go_source stand-in stand_in_provider.go github.com/hashicorp/terraform-plugin-sdk/v2@v2.38.1
}

java_tools() {
  from_maven kafka
  from_maven debezium
  from_maven_archive apicurio io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all
}

python_tools() {
  from_pypi fakesnow
  from_pypi bqemulator
  from_pypi sqlfluff
  from_pypi dbt
  from_pypi airflow
  from_pypi confluent
}

node_tools() {
  from_npm @fivetrandevelopers/zetasql@1.13.0 @google-cloud/functions-framework@5.0.5 \
    playwright-core@1.56.1
  [ -x /usr/bin/chromium ] || { apt-get update -qq && apt-get install -qq --yes chromium; }
}

# The groups run side by side. Within one, the tools share a cache or a lock, and so take turns.
groups=()
conda_tools & groups+=($!)
go_tools & groups+=($!)
java_tools & groups+=($!)
python_tools & groups+=($!)
node_tools & groups+=($!)
status=0
for group in "${groups[@]}"; do
  wait "$group" || status=$?
done
[ "$status" = 0 ]
