# Sourced by the release checks. They need micromamba, and keep what they fetch in target/.

# conda_env NAME ARGUMENTS...: a fresh environment from conda-forge. Prints its folder.
conda_env() {
    local home=$PWD/target/conda/$1
    rm -rf "$home"
    # Within $(...) a failure would not stop the script by itself.
    micromamba create --quiet --yes --prefix "$home" --channel conda-forge "${@:2}" >&2 || return
    echo "$home"
}

# Puts the oldest Rust that Cargo.toml claims on the path, with its libraries for Arm and Windows.
use_oldest_rust() {
    local version home
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    home=$(conda_env "rust-$version" --no-deps "rust=$version" \
        rust-std-{{x86_64,aarch64}-unknown-linux-gnu,x86_64-pc-windows-msvc}"=$version")
    export PATH=$home/bin:$PATH CARGO_TARGET_DIR=$PWD/target/oldest
    # The stable ABI needs no interpreter of the target's own.
    export PYO3_NO_PYTHON=1
}
