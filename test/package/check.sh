#!/usr/bin/env bash
# Installs foldgate as its users do, outside the checkout, and runs the main job in each kind of host.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

step() { printf '\n== %s\n' "$1"; }
new_host() {
  cp -r "$root/test/package/host" "$work/$1"
  cd "$work/$1"
  echo '{ "name": "host", "private": true }' > package.json
}

# Lets later installs take an addon that is already built, instead of compiling it again.
export npm_config_better_sqlite3_local_prebuilds="$work/prebuilds"
keep_addon() {
  local addon="$1/node_modules/better-sqlite3" name
  name=$(node -p "const { versions, platform, arch } = process;
    [require('$addon/package.json').version, 'node-v' + versions.modules, platform, arch].join('-')")
  mkdir -p "$work/prebuilds"
  tar czf "$work/prebuilds/better-sqlite3-v$name.tar.gz" -C "$addon" build/Release/better_sqlite3.node
}
keep_addon "$root"

step 'The tarball'
cd "$root"
npm pack --silent --pack-destination "$work"
tarball=$(echo "$work"/foldgate-*.tgz)
npx publint --strict "$tarball"
npx attw "$tarball"

step 'A host on another major of better-sqlite3 keeps its one copy'
new_host older
npm install --ignore-scripts better-sqlite3@11 "$tarball"
test "$(find node_modules -type d -name better-sqlite3 | wc -l)" -eq 1

step 'A host with nothing else installed: its size, CommonJS and the command'
new_host packed
npm install "$tarball"
test "$(npm ls --all --parseable | tail -n +2 | wc -l)" -le 80
node main-job.cjs
printf 'profileId,targetId,signal\nbot,doc,correction\n' | npx foldgate import - --db cli.db
npx foldgate top --db cli.db --profile bot --json | grep '"beta":3'

step "Bundles without pg, by the manual's commands"
npm install esbuild
test ! -e node_modules/pg
echo "require('./main-job.cjs')(':memory:').then(console.log)" > app.js
sed -n '/^npx esbuild/,/^```/p' node_modules/foldgate/docs/deployment.md | grep -v '```' | sh -e
for bundle in bundle.cjs bundle.mjs; do test "$(node $bundle)" = 85; done

step "The host's default Jest"
npm install jest@30
npx jest --testMatch '**/jest-host.cjs'

step 'ESM TypeScript, type-checked, on the oldest and the newest Kysely and Inversify'
npm install typescript@6 @types/node@20 @types/better-sqlite3 @opentelemetry/api
for versions in 'kysely@0.28 inversify@7' 'kysely@latest inversify@latest'; do
  npm install $versions
  npm ls --depth=0 kysely inversify
  npx tsc --strict --exactOptionalPropertyTypes --module nodenext --target es2022 --types node typed-host.mts
  node typed-host.mjs
done

step "The manual's programs on the newest neighbours and the oldest pg, and the contract on PGlite"
npm install pg@8.11 @types/pg drizzle-orm @langchain/core ai@6 @electric-sql/pglite
cd "$root"
export FOLDGATE_TEST_HOST="$work/packed"
npx jest test/examples/docs
npx jest --env ./test/support/pglite-environment.js --testNamePattern PGlite test/contract test/ranking/contract

step 'Other package managers'
new_host tools
npm pkg set allowScripts.node=true allowScripts.pnpm=true --json
npm install --engine-strict=false node@24 npm@12 pnpm@12
tools="$work/tools/node_modules"
pnpm() { "$tools/.bin/pnpm" "$@"; }
export URL="git+file://$root#$(git -C "$root" rev-parse HEAD)"
readme_line() { eval "$(grep "^$1 .*\$URL" "$root/README.md")"; }

step 'pnpm with a better-sqlite3 that needs a newer Node, or is not built, gets advice'
new_host unbuilt
pnpm add --config.strict-dep-builds=false --config.side-effects-cache=false better-sqlite3@12 "$tarball"
(node main-job.cjs 2>&1 || true) | grep 'is not built for this Node'
pnpm add --config.strict-dep-builds=false better-sqlite3@13
node main-job.cjs 2>error.txt || grep 'Install better-sqlite3@12' error.txt

step "The README's install line for pnpm"
new_host with-pnpm
readme_line pnpm
node main-job.cjs

step "The README's commands on npm 12"
PATH="$tools/.bin:$PATH"
# The addon is compiled against this Node's own headers.
npm_config_nodedir=$(find "$tools" -path '*/include/node/node.h' -print -quit)
npm_config_nodedir=${npm_config_nodedir%/include/node/node.h}
export npm_config_nodedir
git clone --quiet "$root" "$work/clone"
cd "$work/clone"
npm ci
npm start
keep_addon "$work/clone"
new_host cloned
readme_line npm
node main-job.cjs
npx foldgate --version
