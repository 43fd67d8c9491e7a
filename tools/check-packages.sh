#!/usr/bin/env bash
# Uses the crates as a stranger would. A new crate builds the first example against their packages,
# and another against the last commit by git URL. Each runs it. Then `cargo install` must give a
# working `ptx`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export CARGO_TARGET_DIR=$root/target/packages

cd "$root"
rm -f "$CARGO_TARGET_DIR"/package/*.crate
crates=(ptx-*)
cargo package --quiet --allow-dirty --no-verify "${crates[@]/#/--package=}"
mkdir -p "$scratch/packaged/.cargo"
echo '[patch.crates-io]' >"$scratch/packaged/.cargo/config.toml"
for name in "${crates[@]}"; do
  mkdir "$scratch/packaged/$name"
  tar -xmzf "$CARGO_TARGET_DIR/package/$name"-*.crate -C "$scratch/packaged/$name" --strip-components=1
  rm "$scratch/packaged/$name/Cargo.lock"
  echo "$name = { path = '$name' }" >>"$scratch/packaged/.cargo/config.toml"
done

# Makes a crate in the folder $1, which depends on the ptx-runtime that $2 describes.
run_first_example() {
  mkdir -p "$1/src"
  cp "$root"/examples/saxpy/{main.rs,saxpy.ptx} "$1/src"
  cat >"$1/Cargo.toml" <<TOML
[package]
name = "stranger"
edition = "2024"

[dependencies]
ptx-runtime = { $2, features = ["emulator"] }
TOML
  cd "$1"
  cargo run --quiet
}

run_first_example "$scratch/packaged/stranger" "version = '*'"
cargo install --quiet --debug --path "$scratch/packaged/ptx-cli" --root "$scratch/installed" \
  --config "$scratch/packaged/.cargo/config.toml"
"$scratch/installed/bin/ptx" inspect src/saxpy.ptx | grep -F '*mut f32'

run_first_example "$scratch/by-git" "git = 'file://$root'"
