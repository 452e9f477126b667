# A tag such as v0.1.0 makes a draft release, with an archive for each system and their checksums.
name: release
on:
  push: { tags: ["v[0-9]*"] }
permissions: { contents: write }
defaults:
  run: { shell: bash }
env:
  GH_REPO: ${{ github.repository }}
jobs:
  draft:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - name: Refuse a tag that is not the crate's version
        run: |
          crate=$(cargo pkgid)
          test "v${crate##*[#@]}" = "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
        env: { GH_TOKEN: "${{ github.token }}" }

  archive:
    needs: draft
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl, binary: zonegen }
          - { os: macos-latest, target: aarch64-apple-darwin, binary: zonegen }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, binary: zonegen.exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: ${{ matrix.binary }}
      ARCHIVE: zonegen-${{ github.ref_name }}-${{ matrix.target }}.tar.gz
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: rustup target add "$TARGET"
      - run: cargo test --locked --release --target "$TARGET" --test portable
      # The tests' own dependencies may have turned on features.
      - run: cargo build --locked --release --target "$TARGET"
      - run: tar -czf "$ARCHIVE" LICENSE README.md -C "target/$TARGET/release" "$BINARY"
      - run: gh release upload "$GITHUB_REF_NAME" "$ARCHIVE" --clobber
        env: { GH_TOKEN: "${{ github.token }}" }

  checksums:
    needs: archive
    runs-on: ubuntu-latest
    steps:
      - run: |
          gh release download "$GITHUB_REF_NAME" --pattern '*.tar.gz'
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release upload "$GITHUB_REF_NAME" SHA256SUMS --clobber
        env: { GH_TOKEN: "${{ github.token }}" }
