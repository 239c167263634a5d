name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The oldest Rust that Noggin supports.
  RUSTUP_TOOLCHAIN: "1.94"

defaults:
  run:
    shell: bash

jobs:
  check:
    name: Lints and all tests
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  desktop:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, os: ubuntu-24.04 }
          - { platform: linux-aarch64, os: ubuntu-24.04-arm }
          - { platform: windows-x86_64, os: windows-2022 }
          - { platform: macos-universal, os: macos-15 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo xtask test
      - name: Install the zip, and export a game
        if: runner.os != 'macOS'
        run: cargo xtask test --package
      - name: Link for the oldest glibc that Godot runs on
        if: runner.os == 'Linux'
        run: cargo xtask build --target ${{ matrix.platform }}
      - name: Join both Mac architectures
        if: runner.os == 'macOS'
        run: |
          rustup target add x86_64-apple-darwin
          cargo xtask build --target x86_64-apple-darwin
          cd addons/noggin/bin
          mkdir macos-universal
          lipo -create macos-{aarch64,x86_64}/libnoggin.dylib -output macos-universal/libnoggin.dylib
          codesign --force --sign - macos-universal/libnoggin.dylib
          rm -r macos-{aarch64,x86_64}
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.platform }}
          path: addons/noggin/bin/
          if-no-files-found: error

  cross:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: android-aarch64, os: ubuntu-24.04 }
          - { platform: android-x86_64, os: ubuntu-24.04 }
          - { platform: ios-aarch64, os: macos-15 }
          - { platform: web-wasm32, os: ubuntu-24.04 }
          - { platform: web-wasm32-nothreads, os: ubuntu-24.04 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: mymindstorm/setup-emsdk@v14
        if: startsWith(matrix.platform, 'web')
        with:
          # The version in Godot 4.6's own workflow.
          version: 4.0.11
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.platform }}
      - run: cargo xtask build --target ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.platform }}
          path: addons/noggin/bin/
          if-no-files-found: error

  # Nobody publishes such a Godot, and gdext needs the list of its methods.
  double-api:
    name: A double-precision Godot
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/cache@v4
        id: cache
        with:
          path: extension_api.json
          key: godot-4.6.3-double-api
      - uses: actions/checkout@v5
        if: steps.cache.outputs.cache-hit != 'true'
        with:
          repository: godotengine/godot
          ref: 4.6.3-stable
      - if: steps.cache.outputs.cache-hit != 'true'
        run: |
          pipx run scons precision=double optimize=none scu_build=yes wayland=no accesskit=no
          bin/godot.linuxbsd.editor.double.x86_64 --headless --dump-extension-api
      - uses: actions/upload-artifact@v4
        with:
          name: double-api
          path: extension_api.json

  double:
    name: ${{ matrix.platform }}
    needs: double-api
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64-double, os: ubuntu-24.04 }
          - { platform: windows-x86_64-double, os: windows-2022 }
          - { platform: macos-aarch64-double, os: macos-15 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      GDRUST_GODOT_API_JSON: ${{ github.workspace }}/extension_api.json
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v4
        with:
          name: double-api
      - run: cargo xtask build --target ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.platform }}
          path: addons/noggin/bin/
          if-no-files-found: error

  package:
    name: The zip
    needs: [check, desktop, cross, double]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v4
        with:
          pattern: library-*
          merge-multiple: true
          path: addons/noggin/bin/
      - run: cargo xtask package --no-build
      - uses: actions/upload-artifact@v4
        with:
          name: noggin
          path: dist/*.zip
          if-no-files-found: error
